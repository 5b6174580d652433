# From the project's folder: docker build -f deploy/Dockerfile -t tickwork .
FROM python:3.11-slim AS build
COPY . /source
RUN python -m venv /opt/tickwork \
    && /opt/tickwork/bin/pip install --no-cache-dir -c /source/constraints.txt '/source[postgresql,celery,chat,s3,sftp]'

FROM python:3.11-slim
RUN apt-get update \
    && apt-get install -y --no-install-recommends tini tzdata \
    && rm -rf /var/lib/apt/lists/* \
    && useradd --uid 1000 --create-home --home-dir /var/lib/tickwork tickwork
COPY --from=build /opt/tickwork /opt/tickwork
ENV PATH=/opt/tickwork/bin:$PATH TICKWORK_HOST=0.0.0.0
USER tickwork
WORKDIR /var/lib/tickwork
VOLUME /var/lib/tickwork
EXPOSE 8470
# tini reaps the processes that steps leave behind, and passes SIGTERM to the node alone.
ENTRYPOINT ["tini", "--", "tickwork"]
CMD ["serve"]
