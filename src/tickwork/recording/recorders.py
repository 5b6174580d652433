"""Defining recorders. A recorder is a connection, and the way in which to talk to it."""

from tickwork.model.errors import ConflictError, ForbiddenError, InvalidInputError
from tickwork.model.roles import Role
from tickwork.operations.caller import Caller
from tickwork.operations.views import Moment, View, moment
from tickwork.recording.finding import change, find_recorder, pick, recorders_by_name
from tickwork.recording.settings import Call, RecorderKind, RecorderSettings, check_stream
from tickwork.store import recording as store
from tickwork.store.recording import StoredRecorder
from tickwork.store.transaction import Transaction


class RecorderView(View):
    name: str
    kind: RecorderKind
    url: str | None
    start: Call | None
    stop: Call | None
    channels: int
    problem: str | None
    retry_at: Moment | None


def list_recorders(caller: Caller) -> list[RecorderView]:
    with caller.database.read() as tx:
        return _views(tx, caller, store.recorders_of(tx, caller.workspace.id))


def get_recorder(caller: Caller, name: str) -> RecorderView:
    with caller.database.read() as tx:
        return _views(tx, caller, [find_recorder(tx, caller, name)])[0]


def save_recorder(caller: Caller, name: str, settings: RecorderSettings) -> RecorderView:
    """`name` is its connection's. It may be on a private address only if the caller has host access."""

    def work(tx: Transaction) -> RecorderView:
        url = pick("connection", name, store.connection_urls(tx, caller.workspace.id))
        if not (url or "").lower().startswith(("http://", "https://")):
            raise InvalidInputError(f'the connection "{name}" needs the http:// or https:// URL of the recorder')
        if old := recorders_by_name(tx, caller).get(name):
            _check_access(caller, old)
            for channel in store.find_channels(tx, caller.workspace.id, recorder_id=old.id):
                check_stream(channel.stream, settings.kind)
            store.doubt_channels(tx, old.id)
        text = settings.model_dump_json(exclude_none=True)
        store.save_recorder(
            tx, caller.workspace.id, name, text, url if caller.may_reach_host else None, caller.trust_is_lent
        )
        caller.audit(tx, "recorder.update" if old else "recorder.create", name, settings.kind)
        return _views(tx, caller, [find_recorder(tx, caller, name)])[0]

    return change(caller, Role.EDITOR, work)


def delete_recorder(caller: Caller, name: str, *, force: bool = False) -> None:
    """With `force`, its channels leave their plans and are forgotten, without being stopped."""

    def work(tx: Transaction) -> None:
        recorder = find_recorder(tx, caller, name)
        _check_access(caller, recorder)
        if not force and (count := store.channel_counts(tx, caller.workspace.id).get(recorder.id)):
            raise ConflictError(
                f'the recorder "{name}" has {count:,} channels that are in a plan or not yet stopped; '
                "remove them first, or use force to forget them as they are"
            )
        store.delete_recorder(tx, recorder.id)
        caller.audit(tx, "recorder.delete", name)

    change(caller, Role.EDITOR, work)


def settings_of(recorder: StoredRecorder) -> RecorderSettings:
    return RecorderSettings.model_validate_json(recorder.settings)


def _check_access(caller: Caller, recorder: StoredRecorder) -> None:
    if recorder.trusted_url is not None and not caller.may_reach_host:
        raise ForbiddenError(
            f'the recorder "{recorder.name}" may reach private addresses, so only an administrator of the '
            "installation may change it, unless one allows host access for this workspace"
        )


def _views(tx: Transaction, caller: Caller, recorders: list[StoredRecorder]) -> list[RecorderView]:
    urls, counts = store.connection_urls(tx, caller.workspace.id), store.channel_counts(tx, caller.workspace.id)
    return [
        RecorderView(
            name=each.name,
            url=urls.get(each.name),
            channels=counts.get(each.id, 0),
            problem=each.problem,
            retry_at=moment(each.retry_at),
            **dict(settings_of(each)),
        )
        for each in recorders
    ]
