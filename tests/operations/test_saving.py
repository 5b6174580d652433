import pytest

from tickwork.model.errors import ConflictError
from tickwork.operations.editing import create_workflow


@pytest.mark.one_database
def test_the_built_in_tasks_id_is_taken_from_the_start(rig):
    with pytest.raises(ConflictError, match="Tickwork itself"):
        create_workflow(rig.caller, {"id": "video-project", "steps": [{"text": "mine"}]})
