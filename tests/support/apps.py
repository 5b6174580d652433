"""Python apps on a rig's database and clock."""

from tickwork import Tickwork
from tickwork.tasks.link import Link


def place(rig, app):
    app.link = Link(app, rig.installation, "default")
    return app


def app_on(rig, name="shop", **options):
    return place(rig, Tickwork(name=name, **options))


def node_for(rig, app, **options):
    """As a starting node does, this saves the app's tasks."""
    return rig.node(handler_sets=[app.link.load()], **options)


async def echo(run):
    return run.variables
