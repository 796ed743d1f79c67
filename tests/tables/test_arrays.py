import numpy as np
import pytest
from numpy.testing import assert_array_equal
from scipy import sparse
from scipy.io import loadmat, savemat

from oddsift import InputError, read_table
from oddsift.tables import Preparation, Role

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


def test_nothing_is_unpickled(tmp_path):
    np.savez(tmp_path / "o.npz", X=X.astype(object))
    with pytest.raises(InputError, match="Python objects"):
        read_table(tmp_path / "o.npz")
