"""Puts a whole node together: the engine, with every feature's watchers and services attached."""

import resource
from contextlib import suppress
from dataclasses import replace

from tickwork.assembly import alerts, apps, calendars, connections, metrics, recording, task_table, triggers
from tickwork.engine.janitor import Janitor
from tickwork.engine.node import Node
from tickwork.engine.options import NodeOptions
from tickwork.operations.installation import Installation

# Each running process takes three descriptors, and the usual limit is 1,024.
WANTED_DESCRIPTORS = 16_384


def build_node(installation: Installation, options: NodeOptions) -> Node:
    """A node that fires schedules also does the installation's other standing work."""
    settings, database = installation.settings, installation.database
    options = replace(options, settings=settings)
    # Watchers come first, since the services after them report to them.
    for feature in (connections, alerts, metrics, task_table, triggers, calendars, recording, apps):
        options = feature.attach(installation, options)
    if options.fires_schedules:
        janitor = Janitor(database, settings.keep_runs, settings.keep_runs_per_trigger, options.watchers)
        options = options.adding(services=[janitor])
    _raise_descriptor_limit()
    return Node(database, options)


def _raise_descriptor_limit() -> None:
    soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
    wanted = WANTED_DESCRIPTORS if hard == resource.RLIM_INFINITY else min(WANTED_DESCRIPTORS, hard)
    if 0 <= soft < wanted:
        with suppress(ValueError, OSError):
            resource.setrlimit(resource.RLIMIT_NOFILE, (wanted, hard))
