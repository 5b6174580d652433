import pytest


@pytest.mark.one_database
def test_a_variable_takes_the_type_that_the_workflow_gives_it(tickwork, tmp_path):
    (file := tmp_path / "job.yaml").write_text(
        "{id: job, variables: {delete: true, days: 7, code: 1, name: x}, steps: [{text: x}]}"
    )
    tickwork("apply", file)
    given = ["delete=False", "days=30", "code=007", "name=5", "other=true", "list:=[1]"]
    run = tickwork.json("run", "job", *(f"--var={each}" for each in given))
    assert run["variables"] == {"delete": False, "days": 30, "code": "007", "name": "5", "other": "true", "list": [1]}
    refused = tickwork("run", "job", "--var", "delete=no")
    assert (refused.code, "true or false" in refused.err) == (2, True)
