import pytest

from tests.support.apps import app_on, echo, node_for, place
from tickwork import ConflictError, NotFoundError
from tickwork.assembly.apps import Upkeep
from tickwork.definitions.workflow import Workflow
from tickwork.engine.janitor import Janitor
from tickwork.model.workflows import Owner, OwnerKind
from tickwork.operations.saving import Submission, save
from tickwork.operations.workflows import get_workflow, list_workflows, pause_workflow


def declaring(app, *names, **options):
    for name in names:
        app.task(name, isolate=False, **options)(echo)
    return app


def start(rig, app_name, *names, **options):
    declaring(app_on(rig, app_name), *names, **options).link.load()


def unnamed(rig, file, *names, variable="app"):
    module = {"__name__": "jobs", "__file__": file}
    exec(f"from tickwork import Tickwork\n{variable} = Tickwork()", module)
    declaring(place(rig, module[variable]), *names).link.load()


def owners(rig):
    return {each.id: each.owner for each in list_workflows(rig.caller).items if each.owner_kind != "built-in"}


def make_by_hand(rig, name, step):
    submission = Submission(Workflow.from_data({"id": name, "steps": [step]}), Owner(OwnerKind.API))
    rig.database.transact(lambda tx: save(tx, rig.caller, [submission]).raise_first())


def test_a_start_retires_only_the_apps_own_tasks_and_keeps_their_history(rig):
    start(rig, "shop", "kept", "dropped")
    start(rig, "blog", "other")
    make_by_hand(rig, "row", {"task": "row"})
    run = rig.start("dropped")
    start(rig, "shop", "kept")
    assert owners(rig) == {"kept": "shop", "other": "blog", "row": None}
    janitor = rig.service(rig.node(), Janitor)
    for seconds, state in ((86_000, "waiting"), (500, "cancelled")):
        rig.clock.advance(seconds)
        while janitor.step() < 1:
            pass
        assert rig.run(run).state == state


def test_the_waiting_runs_of_a_retired_task_are_served_when_it_comes_back(rig):
    start(rig, "shop", "job", "new")
    run = rig.start("new")
    node_for(rig, declaring(app_on(rig), "job")).settle()
    assert (owners(rig).keys(), rig.run(run).state) == ({"job"}, "waiting")
    node_for(rig, declaring(app_on(rig), "job", "new")).settle()
    assert rig.run(run).state == "succeeded"


def test_a_task_is_retired_only_once_no_live_node_has_it_loaded(rig):
    other = node_for(rig, declaring(app_on(rig), "job", "theirs"))
    upkeep = rig.service(node_for(rig, declaring(app_on(rig), "job")), Upkeep)
    upkeep.step()
    upkeep.step()
    rig.stop(other)
    upkeep.step()
    restarted = node_for(rig, declaring(app_on(rig), "job", "theirs"))
    upkeep.step()
    assert (owners(rig).keys(), get_workflow(rig.caller, "theirs").version) == ({"job", "theirs"}, 1)
    rig.stop(restarted)
    upkeep.step()
    upkeep.step()
    assert owners(rig).keys() == {"job"}


@pytest.mark.one_database
def test_an_app_that_declares_nothing_retires_nothing(rig, caplog):
    start(rig, "shop", "job")
    start(rig, "shop")
    assert owners(rig) == {"job": "shop"}
    assert "declares no task at all" in caplog.text


@pytest.mark.one_database
def test_a_restart_changes_nothing_and_keeps_a_pause(rig):
    start(rig, "shop", "job", every=60)
    pause_workflow(rig.caller, "job")
    start(rig, "shop", "job", every=60)
    workflow = get_workflow(rig.caller, "job")
    assert (workflow.version, workflow.state) == (1, "paused")


@pytest.mark.one_database
def test_an_old_producer_neither_rolls_back_nor_revives_nor_prunes(rig):
    start(rig, "shop", "job", "gone")
    start(rig, "shop", "job", "new", retries=2)
    old = declaring(app_on(rig), "job", "gone")
    old.enqueue("job")
    with pytest.raises(NotFoundError, match="has been retired"):
        old.enqueue("gone")
    assert get_workflow(rig.caller, "job").definition["retries"] == 2
    assert owners(rig).keys() == {"job", "new"}


@pytest.mark.one_database
def test_a_handler_binds_to_a_persons_row_and_never_takes_it(rig, caplog):
    make_by_hand(rig, "row", {"task": "row"})
    app = declaring(app_on(rig), "row", every=5)
    handle = app.enqueue("row", {"n": 1})
    node_for(rig, app).settle()
    assert handle.result(0) == {"n": 1}
    start(rig, "shop", "another")
    assert (get_workflow(rig.caller, "row").version, owners(rig)["row"], caplog.text) == (1, None, "")


@pytest.mark.one_database
def test_another_owners_id_is_reported_and_stops_no_other_task(rig, caplog):
    start(rig, "blog", "cleanup")
    app = declaring(app_on(rig), "cleanup", "job")
    app.link.load()
    assert owners(rig) == {"cleanup": "blog", "job": "shop"}
    assert "belongs to the app blog" in caplog.text
    with pytest.raises(ConflictError, match='former_names="blog"'):
        app.enqueue("cleanup")


@pytest.mark.one_database
def test_a_renamed_app_takes_its_tasks_and_their_waiting_runs_along(rig):
    start(rig, "old", "job", "dropped")
    run = rig.start("job")
    node_for(rig, declaring(app_on(rig, "new", former_names="old"), "job")).settle()
    assert (owners(rig), rig.run(run).state) == ({"job": "new"}, "succeeded")


@pytest.mark.one_database
def test_unnamed_apps_prune_their_own_tasks_alone(rig):
    unnamed(rig, "/srv/shop/jobs.py", "orders", "dropped")
    unnamed(rig, "/srv/blog/jobs.py", "posts")
    unnamed(rig, "/srv/shop/jobs.py", "mail", variable="second")
    unnamed(rig, "/srv/shop/jobs.py", "orders")
    assert owners(rig) == {"orders": "jobs", "posts": "jobs", "mail": "jobs.second"}


@pytest.mark.one_database
def test_unnamed_apps_from_one_factory_prune_nothing(rig):
    for name in ("first", "second"):
        declaring(app_on(rig, None), name).link.load()
    assert owners(rig).keys() == {"first", "second"}


@pytest.mark.one_database
def test_an_unnamed_app_takes_a_task_only_from_a_folder_that_is_gone_or_is_its_own(rig, tmp_path):
    (shop := tmp_path / "shop").mkdir()
    (tmp_path / "current").symlink_to(shop)
    unnamed(rig, f"{tmp_path}/moved-away/jobs.py", "cleanup")
    unnamed(rig, f"{tmp_path}/current/jobs.py", "cleanup")
    unnamed(rig, f"{shop}/jobs.py", "cleanup")
    with pytest.raises(ConflictError, match=f'unnamed app "jobs" in {shop}; write Tickwork\\(name="jobs"'):
        unnamed(rig, f"{tmp_path}/blog/jobs.py", "cleanup")
    start(rig, "jobs", "cleanup")
