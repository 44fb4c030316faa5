import subprocess
import sys
import zipfile

import h5py
import numpy as np
import pytest
import scipy.io

from stimuli import read_flow, read_table
from stimuli.errors import InputError
from stimuli.readers.arrays import read_arrays

MATRIX = np.arange(12.0).reshape(3, 4)


def save_v73(path, name, **dataset):
    """MATLAB's layout: HDF5 behind a 512-byte header, with the axes reversed."""
    with h5py.File(path, "w", userblock_size=512) as file:
        file.create_dataset(name, **dataset).attrs["MATLAB_class"] = np.bytes_("double")
    with path.open("r+b") as file:
        file.write(b"MATLAB 7.3 MAT-file".ljust(124) + b"\x00\x02IM")


def test_v73_keeps_matlabs_axis_order(tmp_path):
    flow = np.arange(24.0).reshape(3, 4, 2)
    save_v73(tmp_path / "flow.mat", "flow", data=flow.T)
    np.testing.assert_array_equal(read_flow(tmp_path / "flow.mat"), flow)


def test_file_saved_by_matlab(reference_data):
    arrays = read_arrays(reference_data / "samples/matlab_v73.mat")
    matlab_rand = np.random.RandomState(5489).random(10034)[34:]
    np.testing.assert_array_equal(arrays["a_matrix"], matlab_rand.reshape(100, 100, order="F"))


def test_structs_and_cells_are_opened(tmp_path):
    cell = np.empty(2, object)
    cell[:] = [MATRIX, -MATRIX]
    scipy.io.savemat(tmp_path / "a.mat", {"data": {"rates": MATRIX, "note": "V1"}, "trials": cell})
    arrays = read_arrays(tmp_path / "a.mat")
    assert list(arrays) == ["data.rates", "trials"]
    np.testing.assert_array_equal(arrays["trials"], np.dstack([MATRIX, -MATRIX]))


def test_several_candidates_need_a_name(tmp_path):
    np.savez(path := tmp_path / "two.npz", early=MATRIX, late=-MATRIX, rate=30)
    with pytest.raises(InputError, match=r"two\.npz holds several.*'early'.*'late'"):
        read_table(path)
    with pytest.raises(InputError, match="no variable 'last'"):
        read_table(path, variable="last")
    np.testing.assert_array_equal(read_table(path, variable="late"), -MATRIX)


def test_objects_are_not_unpickled(tmp_path, monkeypatch):
    np.save(tmp_path / "dict.npy", {"rates": MATRIX})
    np.savez(tmp_path / "mixed.npz", settings={"rate": 30}, rates=MATRIX)
    monkeypatch.delattr("pickle.load")
    with pytest.raises(InputError, match="Python objects are never loaded"):
        read_arrays(tmp_path / "dict.npy")
    assert list(read_arrays(tmp_path / "mixed.npz")) == ["rates"]


def test_absurd_headers_are_refused(tmp_path):
    with (tmp_path / "a.npy").open("wb") as file:
        header = {"descr": "<f8", "fortran_order": False, "shape": (10**6, 10**6)}
        np.lib.format.write_array_header_1_0(file, header)
    with zipfile.ZipFile(tmp_path / "b.npz", "w") as archive:
        archive.write(tmp_path / "a.npy", "a.npy")
    save_v73(tmp_path / "c.mat", "inside/a", shape=(10**6, 10**6), dtype=float, chunks=(8, 8))
    scipy.io.savemat(old := tmp_path / "d.mat", {"a": MATRIX})
    old.write_bytes(old.read_bytes().replace(np.int32([3, 4]).data, np.int32([10**6] * 2).data))
    for path in tmp_path.iterdir():
        with pytest.raises(InputError, match=f"{path.name} claims .* the limit"):
            read_arrays(path)


def test_truncated_files_are_named(tmp_path):
    np.save(tmp_path / "a.npy", MATRIX)
    np.savez(tmp_path / "b.npz", MATRIX)
    scipy.io.savemat(tmp_path / "c.mat", {"a": MATRIX})
    save_v73(tmp_path / "d.mat", "a", data=MATRIX)
    for path in tmp_path.iterdir():
        path.write_bytes(path.read_bytes()[:-20])
        with pytest.raises(InputError, match=f"(?s){path.name}.*truncated"):
            read_arrays(path)


def test_importing_the_package_loads_no_reader():
    script = "import sys, stimuli; sys.exit('numpy' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", script]).returncode == 0
