"""Requests to other hosts, behind the address guard."""
