import errno
import json
import os

import numpy as np
import pytest
import xarray as xr

from spikemaps import InputError
from spikemaps.settings import Settings
from spikemaps.storage import RunFolder


class Choices(Settings):
    size: int = 1
    steps: int = 1


def contents(path):
    return {file.name: file.read_bytes() for file in path.iterdir()}


@pytest.fixture
def folder(tmp_path):
    with RunFolder(tmp_path / "run", "test").claim(Choices()) as claimed:
        claimed.write_dataset("data.nc", xr.Dataset({"x": ("n", [1, 2])}))
    return claimed


def test_only_listed_settings_may_change(folder):
    before = contents(folder.path)
    with pytest.raises(InputError, match="size is 1 there and 2 here"):
        folder.claim(Choices(size=2, steps=2), ["steps"]).__enter__()
    assert contents(folder.path) == before
    with folder.claim(Choices(steps=2), ["steps"]):
        assert folder.read_settings(Choices).steps == 2


def test_editing_the_saved_settings_does_not_get_past_the_check(folder):
    (folder.path / "config.toml").write_text("size = 2")
    with pytest.raises(InputError, match="size is 1 there and 2 here"):
        folder.claim(Choices(size=2)).__enter__()


def test_one_writer_at_a_time(folder):
    with folder.claim(Choices()), pytest.raises(InputError, match="in use"):
        RunFolder(folder.path, "test").claim(Choices()).__enter__()


def test_other_folders_are_left_alone(folder, tmp_path):
    with pytest.raises(InputError, match="holds a run of `test`"):
        RunFolder(folder.path, "other").claim(Choices()).__enter__()
    (tmp_path / "mine").mkdir()
    (tmp_path / "mine/config.toml").write_text("# my notes")
    with pytest.raises(InputError, match="not a spikemaps run folder"):
        RunFolder(tmp_path / "mine", "test").claim(Choices()).__enter__()
    assert contents(tmp_path / "mine") == {"config.toml": b"# my notes"}


def test_a_newer_format_is_refused(folder):
    folder.write_json("summary.json", folder.read_summary() | {"format_version": 99})
    with pytest.raises(InputError, match="Upgrade"):
        folder.read_summary()


def test_a_full_disk_leaves_the_last_checkpoint_whole(folder, monkeypatch):
    def full(_):
        raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

    before = contents(folder.path)
    monkeypatch.setattr(os, "fsync", full)
    with pytest.raises(InputError, match=r"data\.nc: No space left"):
        folder.write_dataset("data.nc", xr.Dataset({"x": ("n", [3])}))
    assert contents(folder.path) == before


def test_a_folder_that_cannot_be_made(tmp_path):
    (tmp_path / "file").touch()
    with pytest.raises(InputError, match="Cannot write"):
        RunFolder(tmp_path / "file/run", "test").claim(Choices()).__enter__()


def test_json_is_strict(folder):
    folder.write_json("numbers.json", {"x": np.array([1, np.nan]), "y": np.float32(2)})
    assert json.loads((folder.path / "numbers.json").read_text()) == {"x": [1, None], "y": 2}
