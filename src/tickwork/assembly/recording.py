from tickwork.engine.options import NodeOptions
from tickwork.operations.installation import Installation


def attach(installation: Installation, options: NodeOptions) -> NodeOptions:
    return options
