"""Columns that give the known label away."""

from .table import Table


def with_giveaways(table: Table) -> Table:
    return table
