"""The one way in which definitions reach the store, whoever owns them."""

import json
from collections import defaultdict
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Literal, NamedTuple

from tickwork.definitions.drafting import definition_text, draft_workflow
from tickwork.definitions.workflow import Workflow
from tickwork.model.errors import ConflictError, TickworkError
from tickwork.model.roles import Role
from tickwork.model.workflows import Owner, OwnerKind, StoredWorkflow, WorkflowDraft
from tickwork.operations.calendars import calendars_of
from tickwork.operations.caller import Caller
from tickwork.operations.host_access import check_host_access
from tickwork.operations.item_triggers import ItemTriggers
from tickwork.operations.plans import Allowance
from tickwork.operations.views import View
from tickwork.store.audit import Change, record_changes
from tickwork.store.gates import lock_gates
from tickwork.store.transaction import Transaction
from tickwork.store.triggers import declared_triggers
from tickwork.store.workflows import retire_workflows, save_workflows, workflows_by_name


class OwnedElsewhereError(ConflictError):
    def __init__(self, workflow: StoredWorkflow) -> None:
        super().__init__(f'the workflow "{workflow.name}" belongs to {workflow.owner}, and can be changed only there')


class Submission(NamedTuple):
    workflow: Workflow
    owner: Owner
    folder: str | None = None


class Saved(View):
    id: str
    change: Literal["created", "updated", "unchanged", "retired"]


@dataclass(slots=True)
class Saving:
    saved: list[Saved] = field(default_factory=list)
    refused: list[tuple[Submission, TickworkError]] = field(default_factory=list)

    def raise_first(self) -> None:
        if self.refused:
            raise self.refused[0][1]


def save(
    tx: Transaction,
    caller: Caller,
    submissions: Sequence[Submission],
    retire: Collection[str] = (),
    may_take_from: Callable[[Owner], bool] = lambda owner: False,
) -> Saving:
    """Save what can be saved and say what cannot. For all or nothing, raise before the transaction ends."""
    caller.require(Role.EDITOR)
    lock_gates(tx)
    stored = workflows_by_name(tx, caller.workspace.id, [*(each.workflow.id for each in submissions), *retire])
    allowance = Allowance(tx, caller.workspace.id, retire)
    retire_workflows(tx, [stored[name].id for name in retire])
    drafter = _Drafter(tx, caller, stored.values())
    saving, drafted = Saving(), []
    for submission in submissions:
        name = submission.workflow.id
        old = stored.get(name)
        live = old if old is not None and old.retired_at is None else None
        try:
            if live and live.owner != submission.owner and not may_take_from(live.owner):
                raise OwnedElsewhereError(live)
            if live and _is_unchanged(live, submission, caller):
                saving.saved.append(Saved(id=name, change="unchanged"))
                continue
            check_host_access(caller, submission.workflow, old)
            # An operator's tuning belongs to one owner's workflow, and ends with it.
            overrides = old.version.overrides if old and old.owner.kind == submission.owner.kind else None
            overrides = overrides if live or submission.owner.kind != OwnerKind.API else None
            draft = drafter.draft(submission, old, overrides, caller.may_reach_host)
            drafted.append((submission, replace(draft, trust_is_lent=caller.trust_is_lent)))
            saving.saved.append(Saved(id=name, change="updated" if live else "created"))
        except TickworkError as error:
            saving.refused.append((submission, error))
    over_cap = allowance.refusals([submission.workflow for submission, _ in drafted])
    saving.refused += [(each, over_cap[draft.name]) for each, draft in drafted if draft.name in over_cap]
    _store(tx, caller, [(each.workflow, draft) for each, draft in drafted if draft.name not in over_cap], stored)
    saving.saved = [each for each in saving.saved if each.id not in over_cap]
    saving.saved += [Saved(id=name, change="retired") for name in retire]
    changes = [Change(_ACTIONS[each.change], each.id) for each in saving.saved if each.change in _ACTIONS]
    record_changes(tx, caller.workspace.id, caller.who, changes)
    return saving


def save_again(
    tx: Transaction, caller: Caller, old: StoredWorkflow, overrides: str | None, workflow: Workflow | None = None
) -> None:
    """A new version with other overrides, or with a definition that differs in nothing that takes trust.

    The caller has checked the role, holds the gate lock since it read `old`, and writes the audit log.
    """
    submission = Submission(workflow or definition_of(old), old.owner, old.version.folder)
    draft = _Drafter(tx, caller, [old]).draft(submission, old, overrides, old.version.trusted)
    draft = replace(draft, trust_is_lent=old.version.trust_is_lent)
    for refusal in Allowance(tx, caller.workspace.id).refusals([submission.workflow]).values():
        raise refusal
    _store(tx, caller, [(submission.workflow, draft)], {old.name: old})


def definition_of(workflow: StoredWorkflow) -> Workflow:
    return Workflow.from_data(json.loads(workflow.version.definition))


_ACTIONS = {"created": "workflow.create", "updated": "workflow.update", "retired": "workflow.retire"}


def _store(
    tx: Transaction,
    caller: Caller,
    drafted: Sequence[tuple[Workflow, WorkflowDraft]],
    stored: Mapping[str, StoredWorkflow],
) -> None:
    if not drafted:
        return
    item_triggers = ItemTriggers(tx, caller.workspace.id, [stored[d.name] for _, d in drafted if d.name in stored])
    ids = save_workflows(tx, caller.workspace.id, [draft for _, draft in drafted], stored, caller.who)
    item_triggers.follow({ids[workflow.id]: workflow for workflow, _ in drafted})


def _is_unchanged(old: StoredWorkflow, submission: Submission, caller: Caller) -> bool:
    version = old.version
    same_place = (old.owner, version.folder) == (submission.owner, submission.folder)
    gains_trust = caller.may_reach_host and not version.trusted
    return same_place and not gains_trust and version.definition == definition_text(submission.workflow)


class _Drafter:
    def __init__(self, tx: Transaction, caller: Caller, stored: Collection[StoredWorkflow]) -> None:
        self._calendars = calendars_of(tx, caller.workspace.id)
        self._default_zones: defaultdict[int, dict[str, str | None]] = defaultdict(dict)
        for trigger in declared_triggers(tx, [workflow.id for workflow in stored]):
            self._default_zones[trigger.workflow_id][trigger.name] = trigger.default_zone

    def draft(
        self, submission: Submission, old: StoredWorkflow | None, overrides: str | None, trusted: bool
    ) -> WorkflowDraft:
        return draft_workflow(
            submission.workflow,
            owner=submission.owner,
            folder=submission.folder,
            trusted=trusted,
            overrides=overrides,
            calendars=self._calendars,
            default_zones=self._default_zones[old.id] if old else {},
        )
