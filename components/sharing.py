"""The owner's choice of who else may open a review. One person alone never sees it."""

from typing import Any

from dash import Dash, Input, dcc, html, set_props

from oddsift.service.workspace import Workspace
from oddsift.store.owners import EVERYONE, Access

from .controls import REVIEW
from .shell import field, menu, options_of


def _caption(access: Access) -> str:
    return "Shared" if access.members else "Private"


def layout(workspace: Workspace, review_id: str) -> Any:
    access, user = workspace.access(review_id), workspace.user()
    others = [name for name in workspace.people() if name != user]
    if access.owner != user:
        return html.Span(f"Shared by {access.owner or 'the operator'}", className="muted inline")
    if not (others or access.members):
        return None
    options = options_of({EVERYONE: "Everyone who can sign in"} | {name: name for name in others})
    chosen: Any = sorted(access.members)
    people = dcc.Dropdown(options, chosen, id="members", multi=True, placeholder="Nobody")
    about = (
        "They can answer, change settings and export. Nobody is asked about the same row, "
        "and only you can rename, share or delete the review."
    )
    content = [field("Share with", people), html.P(about, className="muted")]
    return menu([html.Span(_caption(access), id="sharing-state")], content, id="sharing")


def register(app: Dash, workspace: Workspace) -> None:
    @app.callback(Input("members", "value"), REVIEW, prevent_initial_call=True)
    def share(members: list[str] | None, review_id: str) -> None:
        workspace.share(review_id, members or [])
        set_props("sharing-state", {"children": _caption(workspace.access(review_id))})
