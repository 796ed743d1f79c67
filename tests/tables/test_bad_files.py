"""A file that cannot be used gets a message that names the file and the cause."""

import io

import numpy as np
import pytest
from scipy.io import savemat

from oddsift import InputError, read_table

X = np.random.default_rng(0).normal(size=(200, 3))
CSV = "a,b,c\n" + "".join(f"{a:.3f},{b:.3f},{c:.3f}\n" for a, b, c in X)


def written(save):
    out = io.BytesIO()
    save(out)
    return out.getvalue()


WHOLE = {
    "t.mat": written(lambda out: savemat(out, {"X": X, "y": X[:, 0] > 2})),
    "packed.mat": written(lambda out: savemat(out, {"X": X}, do_compression=True)),
    "t.npz": written(lambda out: np.savez(out, X=X)),
}


@pytest.mark.parametrize("name", ["t.csv", *WHOLE])
def test_an_empty_file(read, name):
    with pytest.raises(InputError, match=f"{name}.*empty"):
        read(b"", name)


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("\n \n\n", "empty"),
        ("\ufeff", "empty"),
        ("a,b,c\n", "no rows"),
        ("a,b,c", "no rows"),
        ("a,b,c\n1,2,3\n", "only one row"),
        ("1,2,3\n", "only one row"),
        (np.random.default_rng(0).bytes(5000), "binary"),
        (b"\x89PNG\r\n\x1a\n" + bytes(range(256)) * 4, "binary"),
        (bytes(4000), "binary"),
        ("<!DOCTYPE html><html><body>Not found</body></html>", "web page"),
        (CSV[: CSV.rindex(",") - 2], "truncated"),
        (CSV[: CSV.rindex(",") + 1], "truncated"),
        ('a,b\n1,"x"\n2,"y"\n3,"cut he', "truncated"),
        ('a,b,c\n1,"open,3\n4,x,6\n7,y,9\n1,z,2\n', "quote"),
        ("a,b\n1,2\n3,4,5\n6,7\n8,9\n", "Row 2 has 3 cells"),
    ],
    ids=lambda value: ascii(value[-16:]),
)
def test_text_that_is_no_table(read, content, cause):
    with pytest.raises(InputError, match=f"table.csv.*{cause}"):
        read(content)


@pytest.mark.parametrize("name", WHOLE)
@pytest.mark.parametrize("share", [0.002, 0.03, 0.5, 0.99])
def test_a_file_cut_short(read, name, share):
    with pytest.raises(InputError, match="cut short"):
        read(WHOLE[name][: max(3, int(share * len(WHOLE[name])))], name)


@pytest.mark.parametrize("name", WHOLE)
def test_noise_under_the_name_of_a_format(read, name):
    with pytest.raises(InputError, match="damaged"):
        read(np.random.default_rng(1).bytes(3000), name)


def test_arrays_of_one_row(read):
    with pytest.raises(InputError, match="only one row"):
        read(written(lambda out: np.savez(out, X=X[:1])), "t.npz")
    with pytest.raises(InputError, match="only one row"):
        read(written(lambda out: savemat(out, {"X": X[:1], "y": 0})), "t.mat")


def test_a_missing_file_and_a_folder(tmp_path):
    with pytest.raises(InputError, match=r"gone\.csv.*No such file"):
        read_table(tmp_path / "gone.csv")
    with pytest.raises(InputError, match="directory"):
        read_table(tmp_path)


def test_a_stored_copy_goes_by_the_name_that_the_user_gave(saved):
    assert len(read_table(saved(WHOLE["t.mat"], "blob"), name="mine.MAT")) == 200
    with pytest.raises(InputError, match=r"mine\.csv"):
        read_table(saved(b"", "blob"), name="mine.csv")
