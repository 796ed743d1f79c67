import h5py
import numpy as np
import pytest
from numpy.testing import assert_array_equal
from scipy import sparse
from scipy.io import loadmat, savemat

from oddsift import InputError, read_table
from oddsift.tables import Preparation, Role, as_table

X = np.random.default_rng(0).normal(size=(20, 3))
Y = (np.arange(20) % 7 == 0).astype(int)


@pytest.fixture(params=["mat", "npz"])
def read_arrays(request, tmp_path):
    def read(**arrays):
        path = tmp_path / f"data.{request.param}"
        savemat(path, arrays) if request.param == "mat" else np.savez(path, **arrays)
        return read_table(path)

    return read


def test_the_label_of_vowels_is_never_a_feature(shared_data):
    table, stored = read_table(shared_data / "vowels.mat"), loadmat(shared_data / "vowels.mat")
    assert table.column("y").role is Role.LABEL
    assert_array_equal(table.numbers, stored["X"])
    assert_array_equal(table.truth, stored["y"].ravel() == 1)
    assert Preparation.fit(table).sources == table.names[:12]


def test_rows_and_labels(read_arrays):
    table = read_arrays(X=X, y=Y)
    assert table.names == ("x1", "x2", "x3", "y")
    assert_array_equal(table.numbers, X)
    assert_array_equal(table.truth, Y == 1)


def test_a_lone_matrix_needs_no_name_and_every_column_is_a_feature(read_arrays):
    counted = np.column_stack([np.arange(20), Y, X])
    table = read_arrays(readings=counted)
    assert_array_equal(table.numbers, counted)
    assert table.truth is None


def test_a_matrix_on_its_side_is_turned_to_match_the_labels(read_arrays):
    table = read_arrays(X=X.T, y=Y)
    assert_array_equal(table.numbers, X)
    assert "turned" in table.notes[0]


@pytest.mark.parametrize(
    ("arrays", "cause"),
    [
        ({"a": X, "b": X}, "no array named X.*“a” and “b”"),
        ({"X": X, "y": Y[:7]}, "20 rows but y has 7"),
        ({"X": np.zeros((4, 3, 2))}, r"shape \(4, 3, 2\)"),
        ({"X": X * 1j}, "real numbers"),
    ],
)
def test_arrays_that_are_no_table(read_arrays, arrays, cause):
    with pytest.raises(InputError, match=cause):
        read_arrays(**arrays)


def test_a_sparse_matrix(tmp_path):
    savemat(tmp_path / "s.mat", {"X": sparse.csc_array(X * (X > 0))})
    assert_array_equal(read_table(tmp_path / "s.mat").numbers, X * (X > 0))


def test_a_program_may_pass_a_sparse_matrix_but_not_a_name():
    assert_array_equal(as_table(sparse.csr_array(X)).numbers, X)
    with pytest.raises(InputError, match=r"read_table\('t.csv'\)"):
        as_table("t.csv")


def test_bytes_that_crash_scipys_reader_get_a_message(tmp_path):
    savemat(path := tmp_path / "t.mat", {"X": X})
    content = bytearray(path.read_bytes())
    # The type of the matrix's numbers, which SciPy looks up without checking it.
    assert content[176] == 9
    content[176:178] = b"\xff\xff"
    path.write_bytes(content)
    with pytest.raises(InputError, match="damaged"):
        read_table(path)


def test_nothing_is_unpickled(tmp_path):
    np.savez(tmp_path / "o.npz", X=X.astype(object))
    with pytest.raises(InputError, match="Python objects"):
        read_table(tmp_path / "o.npz")


def test_npy(tmp_path):
    path = tmp_path / "t.npy"
    np.save(path, X.astype(">f4"))
    assert_array_equal(read_table(path).numbers, X.astype("f4"))
    np.save(path, np.array([(1.5, "a"), (4, "b")], [("size", "f8"), ("kind", "U1")]))
    assert read_table(path).cells([0]) == [["1.5", "a"]]
    path.write_bytes(path.read_bytes()[:-5])
    with pytest.raises(InputError, match="cut short"):
        read_table(path)


def save_v73(path, **items):
    """MATLAB's layout: a 512-byte header, then HDF5 with each matrix transposed."""
    with h5py.File(path, "w", userblock_size=512) as store:
        store.update(items)
    with path.open("r+b") as file:
        file.write(b"MATLAB 7.3 MAT-file".ljust(124) + b"\0\2IM")
    return path


def test_matlab_v73_loads_the_right_way_round(tmp_path):
    path = save_v73(tmp_path / "t.mat", X=X.T, y=Y[None, :])
    assert_array_equal(read_table(path).numbers, X)
    assert_array_equal(read_table(path).truth, Y == 1)
    assert_array_equal(read_table(save_v73(path, X=X.T)).numbers, X)
    path.write_bytes(path.read_bytes()[:1500])
    with pytest.raises(InputError, match="cut short"):
        read_table(path)


def test_matlab_v73_does_not_follow_a_link_to_another_file(tmp_path):
    other = save_v73(tmp_path / "other.mat", X=X.T)
    with pytest.raises(InputError, match="no numeric array"):
        read_table(save_v73(tmp_path / "t.mat", X=h5py.ExternalLink(str(other), "X")))
