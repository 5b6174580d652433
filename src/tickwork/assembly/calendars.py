"""Every worker answers its own machine's boot. Nodes that fire schedules also look out for unpublished years."""

from tickwork.engine.boot import BootWatch
from tickwork.engine.calendar_watch import CalendarWatch
from tickwork.engine.options import NodeOptions, Service
from tickwork.operations.installation import Installation


def attach(installation: Installation, options: NodeOptions) -> NodeOptions:
    services: list[Service] = []
    if options.slots and options.only_run_id is None:
        services.append(BootWatch(installation.database, options.watchers))
    if options.fires_schedules:
        services.append(CalendarWatch(installation.database))
    return options.adding(services=services)
