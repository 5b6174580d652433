"""Commands for recording: recorders, plans and channels."""

from typing import TYPE_CHECKING, Annotated

import typer

from tickwork.cli.options import from_options
from tickwork.cli.printing import print_table, print_view, print_views, say
from tickwork.cli.session import AsJson, caller_of

if TYPE_CHECKING:
    from tickwork.recording.channels import ChannelChanges
    from tickwork.recording.plans import PlanView
    from tickwork.recording.settings import Channel

commands = typer.Typer()
_recording = typer.Typer(no_args_is_help=True, help="Switch video recorders on and off by weekly plans.")
_recorder = typer.Typer(no_args_is_help=True, help="Recorders: connections that record streams.")
_plan = typer.Typer(no_args_is_help=True, help="Plans: the hours of the week in which channels record.")
_channel = typer.Typer(no_args_is_help=True, help="Channels: a recorder and a stream.")
commands.add_typer(_recording, name="recording")
_recording.add_typer(_recorder, name="recorder")
_recording.add_typer(_plan, name="plan")
_recording.add_typer(_channel, name="channel")

RecorderName = Annotated[str, typer.Argument(metavar="RECORDER", help="The name of its connection.")]
PlanName = Annotated[str, typer.Argument(metavar="PLAN", help="The plan's name.")]
Streams = Annotated[list[str], typer.Argument(metavar="STREAM...", help="As the recorder names them.")]
RequestLine = Annotated[
    str | None, typer.Option(metavar="REQUEST", help="For http: 'METHOD /path/{{ stream }}', then any JSON body.")
]


@_recorder.command("set")
def set_recorder(
    context: typer.Context,
    name: RecorderName,
    kind: Annotated[str, typer.Option("--kind", metavar="KIND", help="mediamtx, zlmediakit or http.")],
    start: RequestLine = None,
    stop: RequestLine = None,
    as_json: AsJson = False,
) -> None:
    """Make a connection a recorder, or change how it is called."""
    from tickwork.recording.recorders import save_recorder
    from tickwork.recording.settings import RecorderSettings, read_call

    settings = from_options(
        RecorderSettings, kind=kind, start=start and read_call(start), stop=stop and read_call(stop)
    )
    recorder = save_recorder(caller_of(context), name, settings)
    if as_json:
        print_view(recorder)
    else:
        say(f"{recorder.name} is a recorder of kind {recorder.kind} at {recorder.url}.")


@_recorder.command("list")
def list_recorders(context: typer.Context, as_json: AsJson = False) -> None:
    """List the recorders, and what is wrong with any."""
    from tickwork.recording import recorders

    found = recorders.list_recorders(caller_of(context))
    if as_json:
        print_views(found)
        return
    rows = [(each.name, each.kind, each.url, each.channels, each.problem) for each in found]
    empty = "No recorders. `tickwork recording recorder set CONNECTION --kind KIND` makes one."
    print_table(("recorder", "kind", "url", "channels", "problem"), rows, empty)


@_recorder.command("remove")
def remove_recorder(
    context: typer.Context,
    name: RecorderName,
    force: Annotated[bool, typer.Option("--force", help="Forget its channels, without stopping them.")] = False,
) -> None:
    """Remove a recorder that has no channels. Its connection stays."""
    from tickwork.recording.recorders import delete_recorder

    delete_recorder(caller_of(context), name, force=force)
    say(f"Removed the recorder {name}.")


@_plan.command("set")
def set_plan(
    context: typer.Context,
    name: PlanName,
    hours: Annotated[
        list[str] | None,
        typer.Option(metavar="WINDOWS", help="'MON-FRI 22:00-06:00', or 168 of 0 and 1. May be repeated."),
    ] = None,
    timezone: Annotated[str | None, typer.Option("--tz", metavar="ZONE", help="Default: this machine's.")] = None,
    enabled: Annotated[bool | None, typer.Option("--enable/--disable", show_default=False)] = None,
    as_json: AsJson = False,
) -> None:
    """Make a plan, or change what is given."""
    from tickwork.recording.plans import save_plan
    from tickwork.recording.settings import PlanSettings

    plan = save_plan(
        caller_of(context), name, from_options(PlanSettings, hours=hours, timezone=timezone, enabled=enabled)
    )
    if as_json:
        print_view(plan)
    else:
        _print_plans([plan])


@_plan.command("list")
def list_plans(context: typer.Context, as_json: AsJson = False) -> None:
    """List the plans, and when each next opens or closes."""
    from tickwork.recording import plans

    (print_views if as_json else _print_plans)(plans.list_plans(caller_of(context)))


@_plan.command("remove")
def remove_plan(context: typer.Context, name: PlanName) -> None:
    """Remove a plan. Its channels are stopped, unless another plan wants them."""
    from tickwork.recording.plans import delete_plan

    delete_plan(caller_of(context), name)
    say(f"Removed the plan {name}.")


@_channel.command("add")
def add_channels(
    context: typer.Context, plan: PlanName, recorder: RecorderName, streams: Streams, as_json: AsJson = False
) -> None:
    """Add streams of one recorder to a plan."""
    from tickwork.recording import channels

    _report(channels.add_channels(caller_of(context), plan, _channels(recorder, streams)), as_json)


@_channel.command("remove")
def remove_channels(
    context: typer.Context, plan: PlanName, recorder: RecorderName, streams: Streams, as_json: AsJson = False
) -> None:
    """Take streams out of a plan. They are stopped, unless another plan wants them."""
    from tickwork.recording import channels

    _report(channels.remove_channels(caller_of(context), plan, _channels(recorder, streams)), as_json)


@_channel.command("import")
def import_channels(
    context: typer.Context,
    plan: PlanName,
    file: Annotated[typer.FileBinaryRead, typer.Argument(metavar="FILE", help="CSV with recorder and stream.")],
    encoding: Annotated[str, typer.Option(metavar="NAME", help="The file's, such as cp932 or gbk.")] = "utf-8",
    replace: Annotated[bool, typer.Option("--replace", help="Remove the channels that the file omits.")] = False,
    as_json: AsJson = False,
) -> None:
    """Add the channels of a spreadsheet to a plan, all or nothing."""
    from tickwork.recording import channels

    content = file.read(channels.MAX_CSV_BYTES + 1)
    _report(channels.import_channels(caller_of(context), plan, content, encoding=encoding, replace=replace), as_json)


@_channel.command("list")
def list_channels(
    context: typer.Context,
    plan: Annotated[str | None, typer.Option(metavar="NAME", help="Only this plan's.")] = None,
    recorder: Annotated[str | None, typer.Option(metavar="NAME", help="Only this recorder's.")] = None,
    as_json: AsJson = False,
) -> None:
    """List the channels, with their wanted and actual states."""
    from functools import partial

    from tickwork.operations.paging import walk
    from tickwork.recording import channels

    found = walk(partial(channels.list_channels, caller_of(context), plan=plan, recorder=recorder))
    if as_json:
        print_views(found)
        return
    rows = [(each.recorder, each.stream, ", ".join(each.plans), each.wanted, each.actual, each.error) for each in found]
    print_table(("recorder", "stream", "plans", "wanted", "actual", "error"), rows, "No channels.")


def _channels(recorder: str, streams: list[str]) -> "list[Channel]":
    from tickwork.recording.settings import Channel

    return [from_options(Channel, recorder=recorder, stream=stream) for stream in streams]


def _print_plans(plans: "list[PlanView]") -> None:
    rows = [
        (
            *(plan.name, "open" if plan.open else "closed" if plan.enabled else "disabled", plan.next_change_at),
            *(plan.channels, plan.timezone, plan.windows or "never"),
        )
        for plan in plans
    ]
    empty = "No plans. `tickwork recording plan set NAME --hours WINDOWS` makes one."
    print_table(("plan", "state", "until", "channels", "zone", "hours"), rows, empty)


def _report(changes: "ChannelChanges", as_json: bool) -> None:
    if as_json:
        print_view(changes)
    else:
        say(f"Channels: {changes.added:,} added, {changes.removed:,} removed, {changes.channels:,} in the plan.")
