"""The review: a map and a ranked table beside the row being asked about."""

from dash import html

from oddsift.service.settings import Settings
from oddsift.store.reviews import Record

from . import drawer, label_panel, map_panel, remarks, selection
from .shell import attributes


def layout(record: Record) -> html.Main:
    settings = Settings(**record.settings)
    panels = [
        map_panel.layout(settings, *map_panel.look_tools(), selection.bar()),
        label_panel.layout(),
        drawer.layout(),
        remarks.dialog(),
    ]
    return html.Main(panels, id="review", **attributes(data_review=record.id))
