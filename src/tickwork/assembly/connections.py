from dataclasses import replace

from tickwork.engine.options import NodeOptions
from tickwork.operations.installation import Installation


def attach(installation: Installation, options: NodeOptions) -> NodeOptions:
    return replace(options, connections_of=installation.vault.connections_of)
