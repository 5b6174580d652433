"""Cron, intervals, calendars and their wording: pure functions of time."""
