# Closes the books at 17:00 on each month's last working day. README.md sets up the calendar.
id: closing
title: Close the month
retries: 3
collaborators: [accounts@example.com]
expect_success_within: 40d
triggers:
  - id: month-end
    cron: "0 17 * * *"
    timezone: Asia/Tokyo
    calendar: office
    business_day: -1
    catchup: all
steps:
  - http:
      url: /closings
      connection: billing
      headers: {Idempotency-Key: "{{ run.key }}"}
      json: {month: '{{ run.due_at | date("%Y-%m") }}'}
