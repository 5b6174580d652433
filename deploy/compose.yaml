# Put POSTGRES_PASSWORD and TICKWORK_KEY in deploy/.env: see docs/operations.md.
name: tickwork

x-node: &node
  build:
    context: ..
    dockerfile: deploy/Dockerfile
  environment:
    TICKWORK_DB: postgresql://tickwork:${POSTGRES_PASSWORD:?set it in deploy/.env}@postgres/tickwork
    TICKWORK_KEY: ${TICKWORK_KEY:?set it in deploy/.env}
    TICKWORK_URL: ${TICKWORK_URL:-http://127.0.0.1:8470}
    TICKWORK_SMTP_URL: ${TICKWORK_SMTP_URL:-}
    TZ: ${TZ:-UTC}
  volumes:
    - ./workflows:/workflows:ro
  depends_on:
    postgres:
      condition: service_healthy
  # Docker would kill running work after ten seconds.
  stop_grace_period: 24h

services:
  serve:
    <<: *node
    command: [serve, /workflows, --slots, "0"]
    ports:
      - 127.0.0.1:8470:8470
    healthcheck:
      test: [CMD, python, -c, "from urllib.request import urlopen; urlopen('http://127.0.0.1:8470/healthz')"]
      interval: 30s
      timeout: 10s
    restart: unless-stopped

  worker:
    <<: *node
    command: [worker]
    # A drained worker exits with 0, and stays down.
    restart: on-failure

  postgres:
    image: postgres:15
    environment:
      POSTGRES_USER: tickwork
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?set it in deploy/.env}
    volumes:
      - database:/var/lib/postgresql/data
    healthcheck:
      # Over TCP, since the server that first sets the database up listens on its socket alone.
      test: [CMD, pg_isready, -h, 127.0.0.1, -U, tickwork]
      interval: 2s
      retries: 30
    restart: unless-stopped

volumes:
  database:
