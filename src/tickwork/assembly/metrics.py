from tickwork.engine.options import NodeOptions
from tickwork.operations.installation import Installation
from tickwork.operations.metrics import Tally


def attach(installation: Installation, options: NodeOptions) -> NodeOptions:
    tally = Tally(installation.database)
    return options.adding(watchers=[tally], services=[tally])
