"""`--app MODULE:NAME`: loading Python apps into a command."""

from typing import TYPE_CHECKING

import typer

from tickwork.model.errors import InvalidInputError

if TYPE_CHECKING:
    from tickwork.operations.caller import Caller
    from tickwork.steps.handlers import HandlerSet

_NODE_COMMANDS = ("serve", "worker")


def load_apps(context: typer.Context, names: list[str]) -> tuple["Caller", list["HandlerSet"]]:
    """On the apps' own database and workspaces, unless --db or --workspace says otherwise."""
    from tickwork.model.settings import load_settings
    from tickwork.operations.caller import local_caller
    from tickwork.operations.installation import Installation
    from tickwork.tasks.importing import import_app
    from tickwork.tasks.link import Link

    options = context.find_root().params
    apps = list(dict.fromkeys(map(import_app, names)))
    if len({app.name for app in apps}) < len(apps):
        raise InvalidInputError(f"--app: two of the apps have the same name ({', '.join(app.name for app in apps)})")
    urls = {load_settings(options.get("db") or app.placement.url).db for app in apps}
    if len(urls) > 1:
        raise InvalidInputError("--app: the apps name different databases, and a node has one; choose it with --db")
    installation = Installation(load_settings(urls.pop()))
    context.call_on_close(installation.database.close)
    for app in apps:
        app.link = Link(app, installation, options.get("workspace") or app.placement.workspace)
    # A command that only starts one run may come from older code than the workers have.
    handler_sets = [app.link.load(apps, as_node=context.info_name in _NODE_COMMANDS) for app in apps]
    return local_caller(installation, apps[0].link.workspace), handler_sets
