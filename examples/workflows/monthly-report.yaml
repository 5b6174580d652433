id: monthly-report
title: Close the month on the 25th, or the working day before
variables: {region: east}
triggers:
  - cron: "0 10 25 * *"
    timezone: Asia/Tokyo
    calendar: JP:bank
    on_holiday: previous
steps:
  - id: subject
    text: '{{ run.due_at | date("%Y-%m") }} report for {{ region }}'
  - command: [echo, "Sending the {{ steps.subject.result }}"]
