"""Who may author what reaches into the host."""

import json

from tickwork.definitions.workflow import Workflow
from tickwork.model.errors import ForbiddenError
from tickwork.model.workflows import StoredWorkflow
from tickwork.operations.caller import Caller


def check_host_access(caller: Caller, workflow: Workflow, old: StoredWorkflow | None) -> None:
    if caller.may_reach_host:
        return
    live = old is not None and old.retired_at is None
    if workflow.reaches_host or (old and live and Workflow.from_data(json.loads(old.version.definition)).reaches_host):
        raise ForbiddenError(
            f'the workflow "{workflow.id}" runs code or touches files on the host, so only an administrator of the '
            "installation may write it, unless one allows host access for this workspace"
        )
