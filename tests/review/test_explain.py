import numpy as np
import pytest

from oddsift.review.explain import Explainer
from oddsift.tables import as_table


@pytest.mark.parametrize(
    ("column", "value", "start"),
    [
        ("amount", 9000.0, "amount is high: 9,000 (usually "),
        ("hour", -3.0, "hour is low: -3 (usually "),
        ("channel", "phone", "channel is rare: phone (in 0.17% of rows)"),
        ("distance", np.nan, "distance has no number"),
    ],
)
def test_a_planted_value_is_named_first_in_its_own_units(payments, column, value, start):
    changed = payments.copy()
    changed.loc[100, column] = value
    table = as_table(changed)
    assert Explainer(table).sentences(table.take([100]))[0].startswith(start)
