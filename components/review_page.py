"""The review: a map and a ranked table beside the row being asked about."""

from dash import html

from oddsift.service.settings import Settings
from oddsift.store.reviews import Record

from . import label_panel, map_panel, ranked_table
from .shell import attributes


def layout(record: Record) -> html.Main:
    settings = Settings(**record.settings)
    panels = [map_panel.layout(settings), label_panel.layout(), ranked_table.layout()]
    return html.Main(panels, id="review", **attributes(data_review=record.id))
