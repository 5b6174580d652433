from tickwork.engine.options import NodeOptions
from tickwork.engine.task_table_logs import RowLogger
from tickwork.operations.installation import Installation
from tickwork.operations.task_table_binding import RowBinder


def attach(installation: Installation, options: NodeOptions) -> NodeOptions:
    """A worker that fires no schedules still binds rows, since only it knows its handlers."""
    handler_sets = options.handler_sets if options.slots and options.only_run_id is None else ()
    binders = [RowBinder(installation, handler_sets)] if handler_sets or options.fires_schedules else []
    return options.adding(watchers=[RowLogger()], services=binders)
