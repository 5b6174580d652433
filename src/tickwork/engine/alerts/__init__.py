"""Alerts: rows written in the transaction that caused them, and sent from there with retries."""

from tickwork.engine.alerts.raising import notice

__all__ = ["notice"]
