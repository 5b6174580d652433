from tickwork.engine.options import NodeOptions
from tickwork.operations.installation import Installation
from tickwork.operations.metrics import Tally


def attach(installation: Installation, options: NodeOptions) -> NodeOptions:
    return options.adding(watchers=[Tally()])
