import pytest

from tickwork.engine.janitor import BREATH_SECONDS, Janitor
from tickwork.model.errors import NotFoundError
from tickwork.operations.files import get_file
from tickwork.operations.runs import cancel_run, retry_run
from tickwork.operations.samples import fetch_sample
from tickwork.operations.variable_sets import delete_variable_set, save_variable_set

DAY = 86_400


@pytest.fixture
def scan(shop, rig, tmp_path):
    """The file value of the one run."""
    (folder := tmp_path / "scans").mkdir()
    (folder / "a.pdf").write_bytes(b"%PDF")
    shop.apply({"id": "orders", "files": {"path": str(folder)}, "start_from": "beginning"})
    shop.poll(after=0)
    shop.poll()
    [value] = shop.started("file")
    return value["file"]


def is_kept(shop, file, after):
    rig = shop.rig
    rig.clock.advance(after)
    janitor = rig.service(shop.node, Janitor)
    while janitor.step() == BREATH_SECONDS:
        pass
    shop.sweep()
    try:
        return get_file(rig.caller, file) == b"%PDF"
    except NotFoundError:
        return False


def test_a_file_is_pruned_with_the_last_run_or_set_that_names_it(shop, rig, scan):
    [first] = rig.runs("shop")
    cancel_run(rig.caller, first.id)
    assert is_kept(shop, scan, 29 * DAY)

    again = retry_run(rig.caller, first.id, fresh=True)
    assert is_kept(shop, scan, 2 * DAY)
    assert [run.id for run in rig.runs("shop")] == [again.id]

    save_variable_set(rig.caller, "shop", "sample", run=again.id)
    cancel_run(rig.caller, again.id)
    assert is_kept(shop, scan, 31 * DAY)
    assert rig.runs("shop") == []

    from_set = rig.start("shop", variable_set="sample")
    delete_variable_set(rig.caller, "shop", "sample")
    assert is_kept(shop, scan, DAY)
    cancel_run(rig.caller, from_set)
    assert not is_kept(shop, scan, 31 * DAY)


@pytest.mark.one_database
def test_a_test_fetch_keeps_its_files_for_an_hour(shop, rig, tmp_path):
    (folder := tmp_path / "scans").mkdir()
    (folder / "a.pdf").write_bytes(b"%PDF")
    shop.apply({"id": "orders", "files": {"path": str(folder)}})
    file = fetch_sample(rig.caller, "shop", "orders").fields["file"]["file"]
    assert is_kept(shop, file, 3599)
    assert not is_kept(shop, file, 2)
