"""Tickwork: a durable scheduler and trigger service."""

from tickwork.schedules.cron import Cron

__all__ = ["Cron"]
