"""Boxes on features, said in the table's own columns and units."""

import numpy as np

from ..learners.descriptions import Box
from ..tables import Preparation, wording
from .reasons.findings import figure
from .window import Chunk


def in_words(box: Box, preparation: Preparation, rows: Chunk) -> list[str]:
    """One condition for each bound. Numbers are values in `rows`, rounded to four digits."""
    return [_condition(*bound, preparation, rows) for bound in box.bounds]


def _condition(
    feature: int, lower: float, upper: float, preparation: Preparation, rows: Chunk
) -> str:
    name = preparation.sources[feature]
    first_rarity = len(preparation.sources) - len(preparation.rarities)
    if feature >= first_rarity:
        rarity = preparation.rarities[feature - first_rarity]
        inside = Box(((0, lower, upper),)).contains(rarity.values[:, None])
        named = inside if 0 < inside.sum() <= max(1, len(inside) / 2) or inside.all() else ~inside
        kinds = [rarity.categories[at] or "blank" for at in np.flatnonzero(named)]
        verb = "is" if named is inside else "is not"
        return f"{name} {verb} {'one of ' * (len(kinds) > 1)}{wording.names(kinds)}"
    if feature >= len(preparation.number_names):
        pooled = len(preparation.blank_columns) > preparation.blank_weights.shape[1]
        if pooled:
            return "more cells are blank" if lower > -np.inf else "few cells are blank"
        return f"{name} is blank" if lower >= 0 else f"{name} is not blank"
    values = rows.table.column(name).parsed
    values = values[Box(((feature, lower, upper),)).contains(rows.X) & ~np.isnan(values)]
    if len(values) == 0:
        return f"{name} is unlike any value here"
    least, most = figure(values.min()), figure(values.max())
    if least == most:
        return f"{name} = {least}"
    if lower == -np.inf:
        return f"{name} ≤ {most}"
    return f"{name} ≥ {least}" if upper == np.inf else f"{least} ≤ {name} ≤ {most}"
