"""Store a small installation in today's format, for every later release to prove it can read.

Run it once for each new migration: python tests/service/versions/make.py
"""

import io
import tempfile
from pathlib import Path

from oddsift.service.workspace import Workspace
from oddsift.store.accounts import Accounts
from oddsift.store.backup import back_up
from oddsift.store.home import Home
from oddsift.store.schema import VERSION

TABLE = "size,kind\n" + "".join(f"{row % 7},{'ab'[row % 2]}\n" for row in range(40)) + "99,c\n"
ANSWERS = {
    "first": [{"rows": [40], "label": "anomaly"}, {"rows": [1], "label": "unsure"}, {"undo": True}],
    "second": [{"rows": [2, 3], "label": "normal"}],
}


def fill(workspace: Workspace) -> None:
    for name in ANSWERS:
        Accounts(workspace.home.engine).add(name, None)
    owner = workspace.acting_for(lambda: "first")
    owner.start_import(review_id := owner.receive(io.BytesIO(TABLE.encode())), "sizes.csv")
    while not owner.import_status(review_id)["ready"]:
        pass
    owner.share(review_id, ["second"])
    owner.ask(review_id, "configure", changes={"budget": 0.05})
    for name, events in ANSWERS.items():
        sent = [event | {"id": f"{name}{at}"} for at, event in enumerate(events)]
        workspace.acting_for(lambda name=name: name).ask(
            review_id, "answer", events=sent, showing=None
        )


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        fill(workspace := Workspace(Home(Path(folder))))
        workspace.close()
        with Path(__file__).with_name(f"{VERSION}.zip").open("wb") as out:
            back_up(workspace.home, out)
