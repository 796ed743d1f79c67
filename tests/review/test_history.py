from functools import reduce

from hypothesis import given
from hypothesis import strategies as st

from oddsift import Label
from oddsift.history import History

STEPS = st.lists(st.dictionaries(st.integers(-2, 9), st.sampled_from(Label), min_size=1))


def standing(steps):
    """Each row's last answer, in the order that those were given."""
    labels = {}
    for row, label in (answer for step in steps for answer in step.items()):
        labels.pop(row, None)
        labels[row] = label
    return labels


@given(STEPS)
def test_steps_added_together_are_as_if_added_one_by_one(steps):
    together, singly = History().then(*steps), reduce(History.then, steps, History())
    assert together.keys == singly.keys
    assert together.by_step() == steps
    assert together.labels == standing(steps)


@given(STEPS)
def test_a_window_sees_its_own_answers(steps):
    positions, signs = History().then(*steps).within(range(3, 7))
    expected = [(row - 3, label.sign) for row, label in standing(steps).items() if 3 <= row < 7]
    assert list(zip(positions, signs, strict=True)) == expected


@given(STEPS)
def test_finds_count_real_anomalies_once(steps):
    found = [row >= 0 and label is Label.ANOMALY for row, label in standing(steps).items()]
    expected = [[given, sum(found[:given])] for given in range(len(found) + 1)]
    assert History().then(*steps).finds().tolist() == expected
