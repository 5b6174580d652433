import os

import pytest
from pydantic import ValidationError

from tests.support.polling import Polling
from tickwork.model.files import MAX_FILE_BYTES
from tickwork.sources.base import SourceError
from tickwork.sources.files import FilesSource


def watching(folder, since=None, **settings):
    return Polling(FilesSource(path=".", **settings), folder=str(folder), since=since)


def settled(polling):
    return polling.items() + polling.items()


def names(items):
    return [item.fields["relative_path"] for item in items]


def test_a_file_runs_once_it_stops_growing(tmp_path):
    polling = watching(tmp_path)
    (tmp_path / "請求.pdf").write_bytes(b"%P")
    assert polling.items() == []
    (tmp_path / "請求.pdf").write_bytes(b"%PDF")
    assert polling.items() == polling.items(after=1) == []
    [item] = polling.items()
    assert item == polling.sample()
    assert tuple(item.fields) == FilesSource.field_names
    assert (item.fields["path"], item.fields["file"]["type"]) == (str(tmp_path / "請求.pdf"), "application/pdf")
    assert item.files == {item.fields["file"]["file"]: b"%PDF"}
    assert (settled(polling), polling.asked) == ([], {item.key})


def test_old_files_are_passed_but_one_moved_in_or_replaced_is_new(tmp_path):
    (tmp_path / "old").write_text("a")
    (tmp_path / "daily").write_text("a")
    polling = watching(tmp_path, since=(tmp_path / "daily").stat().st_ctime_ns // 1_000_000)
    assert settled(polling) == []
    (tmp_path / "daily").write_text("ab")
    (tmp_path / "moved").touch()
    os.utime(tmp_path / "moved", (1, 1))
    assert names(settled(polling)) == ["moved", "daily"]


def test_a_burst_comes_in_pages_oldest_first(tmp_path):
    for number in range(120):
        (tmp_path / str(number)).touch()
        os.utime(tmp_path / str(number), (number, number))
    polling = watching(tmp_path)
    polling.items()
    polling.now += 5000
    page = polling.page()
    assert (len(page.items), page.backlog) == (50, 70)
    assert names(page.items + polling.items(after=0)) == [str(number) for number in range(120)]


def test_only_matching_documents_run_and_a_wider_pattern_replays_nothing(tmp_path):
    (tmp_path / "sub").mkdir()
    for name in ("a.PDF", "b.txt", ".c.pdf", "~$d.pdf", "e.pdf.part", "sub/f.pdf"):
        (tmp_path / name).touch()
    (tmp_path / "link.pdf").symlink_to(tmp_path / "b.txt")
    assert sorted(names(settled(watching(tmp_path)))) == ["a.PDF", "b.txt"]
    polling = watching(tmp_path, pattern="*.pdf", recursive=True)
    assert sorted(names(settled(polling))) == ["a.PDF", "sub/f.pdf"]
    polling.source = FilesSource(path=".", recursive=True)
    assert settled(polling) == []


def test_a_huge_file_is_recorded_or_passed_by_path(tmp_path):
    with (tmp_path / "video").open("wb") as stream:
        stream.truncate(MAX_FILE_BYTES + 1)
    assert "over the limit" in settled(watching(tmp_path))[0].problem
    [item] = settled(watching(tmp_path, content=False))
    assert (item.problem, item.fields["size"], item.files) == (None, MAX_FILE_BYTES + 1, {})


def test_a_name_in_another_encoding_is_still_read(tmp_path):
    (tmp_path / os.fsdecode(b"\x90\xbf.txt")).write_text("x")
    [item] = settled(watching(tmp_path))
    assert (item.fields["name"], list(item.files.values())) == ("\ufffd\ufffd.txt", [b"x"])


def test_a_missing_folder_is_not_an_empty_one(tmp_path):
    with pytest.raises(SourceError, match=r"cannot list the folder .*gone: No such file"):
        watching(tmp_path / "gone").items()


@pytest.mark.parametrize(
    "settings",
    [
        {"path": "s3://bucket"},
        {"path": "in", "connection": "c"},
        *({"path": path, "connection": "c"} for path in ("file:///x", "zip::s3://b", "s3://a:b/", "sftp://u:p@h/")),
    ],
)
def test_other_locations_are_refused(settings):
    with pytest.raises(ValidationError, match=r"connection|path must be"):
        FilesSource(**settings)
