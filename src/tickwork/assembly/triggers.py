from tickwork.engine.options import NodeOptions
from tickwork.engine.polling.listener import Listener
from tickwork.engine.polling.poller import Poller
from tickwork.engine.polling.sweeper import Sweeper
from tickwork.operations.installation import Installation


def attach(installation: Installation, options: NodeOptions) -> NodeOptions:
    if not options.fires_schedules:
        return options
    database = installation.database
    poller = Poller(database, options)
    return options.adding(services=[poller, Listener(database, options, poller.step), Sweeper(database)])
