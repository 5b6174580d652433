"""What becomes of a new item, whether it was polled or delivered."""

from collections import Counter
from collections.abc import Sequence

from tickwork.definitions.triggers import AppTrigger, WebhookTrigger
from tickwork.definitions.workflow import Workflow
from tickwork.engine.options import Watcher
from tickwork.engine.recorder import tell
from tickwork.model.errors import InvalidInputError, TickworkError
from tickwork.model.runs import Cause, run_variables
from tickwork.model.templates import evaluate
from tickwork.model.values import MAX_VARIABLES_BYTES, Variables, to_json
from tickwork.sources.base import Item
from tickwork.store.arrivals import Arrival, record_arrivals
from tickwork.store.transaction import Transaction

ItemTrigger = AppTrigger | WebhookTrigger


def encode_item(fields: Variables) -> str:
    return to_json(fields, "the item", MAX_VARIABLES_BYTES)


def judge_item(workflow: Workflow, trigger: ItemTrigger, item: Item) -> Arrival:
    try:
        event = encode_item(item.fields)
    except InvalidInputError as error:
        return Arrival(None, Cause.UNREADABLE, item.problem or f"{error}; its key is {item.key[:200]}")
    if item.problem:
        return Arrival(event, Cause.UNREADABLE, item.problem)
    return judge_event(workflow, trigger, event)


def judge_event(workflow: Workflow, trigger: ItemTrigger, event: str) -> Arrival:
    """The filter sees the variables that the run would."""
    if trigger.filter is None:
        return Arrival(event)
    try:
        wanted = evaluate(trigger.filter, run_variables({**workflow.variables, **trigger.variables}, None, event))
    except TickworkError as error:
        return Arrival(event, Cause.UNREADABLE, f"the filter cannot be evaluated on this item: {error}")
    return Arrival(event) if wanted else Arrival(event, Cause.FILTER, f"left out by the filter: {trigger.filter}")


def pass_over(doubtful: Sequence[Item]) -> list[Arrival]:
    """One record for each reason, which shows the newest of its items."""
    sizes = Counter(item.problem for item in doubtful)
    records = []
    for reason, newest in {item.problem: item for item in doubtful}.items():
        try:
            event = encode_item(newest.fields)
        except InvalidInputError:
            event = None
        records.append(Arrival(event, Cause.EDIT, str(reason), sizes[reason]))
    return records


def take_in(tx: Transaction, trigger_id: int, arrivals: Sequence[Arrival], watchers: Sequence[Watcher]) -> list[int]:
    """Returns the ids of the runs. The caller holds the gate lock."""
    if not arrivals:
        return []
    fired = record_arrivals(tx, trigger_id, arrivals)
    tell(tx, watchers, lambda watcher: watcher.triggers_fired(tx, fired))
    return fired.run_ids
