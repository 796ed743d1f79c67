"""What a page may ask of an open review. Each takes the session, then JSON arguments."""

from collections.abc import Callable
from typing import Any

from . import (
    columns,
    compare_views,
    comparing,
    downloads,
    frames,
    insights,
    labelling,
    ranked,
    selections,
    simulating,
)
from .session import Session

_FUNCTIONS: tuple[Callable[..., Any], ...] = (
    Session.status,
    Session.configure,
    Session.cancel,
    Session.replay,
    labelling.answer,
    labelling.branches,
    labelling.discover,
    labelling.card,
    labelling.import_answers,
    frames.frame,
    ranked.ranked,
    columns.profile,
    columns.set_role,
    columns.set_clean,
    selections.select,
    selections.selection_counts,
    selections.selected_rows,
    insights.similar,
    insights.groups,
    insights.rules,
    insights.timeline,
    insights.diagnose,
    insights.read_remark,
    insights.write_remark,
    downloads.export,
    comparing.start_comparison,
    comparing.cancel_comparison,
    comparing.comparison_board,
    compare_views.comparison_view,
    compare_views.comparison_csv,
    downloads.export_answers,
    downloads.export_report,
    downloads.export_review,
    simulating.start_simulation,
    simulating.cancel_simulation,
    simulating.open_results,
    simulating.simulation,
    simulating.simulation_csv,
)
OFFERS = {function.__name__: function for function in _FUNCTIONS}
