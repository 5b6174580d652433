id: heartbeat
title: Say the time every five seconds
triggers:
  - every: 5s
steps:
  - text: It is {{ run.due_at | date("%H:%M:%S") }}.
