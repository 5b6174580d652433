id: disk-check
title: Fail when a disk is nearly full
timeout: 30s
retries: 2
variables: {mount: /, limit: 98}
triggers:
  - cron: "* * * * *"
steps:
  - id: used
    shell: df -P "$MOUNT" | awk 'NR == 2 { print $5 + 0 }'
    env: {MOUNT: "{{ mount }}"}
  - if: steps.used.result >= limit
    shell: echo "$MOUNT is $USED% full" >&2; exit 1
    env: {MOUNT: "{{ mount }}", USED: "{{ steps.used.result }}"}
  - text: "{{ mount }} is {{ steps.used.result }}% full."
