"""Short ways to write a scheduled workflow, move a rig to a date, and ask why."""

from tickwork.operations.why import why
from tickwork.schedules.zones import parse_instant


def workflow(trigger, name="job", more="", step="text: done"):
    return f"id: {name}\ntriggers:\n  - {{{trigger}}}\nsteps:\n  - {step}\n{more}\n---\n"


def go_to(rig, time, zone="UTC"):
    """Let time pass with no node awake."""
    rig.clock.advance((parse_instant(time, zone) - rig.clock.now()) / 1000)


def live_through(rig, node, *times, zone="UTC"):
    """Have the node awake as each of these times comes."""
    for time in times:
        rig.clock.advance((parse_instant(time, zone) - rig.clock.now()) / 1000 - 1)
        node.settle()
        rig.run_for(2, node)


def dated(rig, name="job"):
    return [(run.state, f"{run.due_at:%m-%d %H:%M}") for run in rig.runs(name)]


def found(rig, at=None, name="job", **options):
    """The text of each kind of finding, in their order."""
    return {finding.kind: finding.text for finding in why(rig.caller, name, at, **options).findings}
