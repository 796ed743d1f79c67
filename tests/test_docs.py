import re
import shlex
from pathlib import Path

import pytest
from click.testing import CliRunner

from oddsift.cli import main

ROOT = Path(__file__).resolve().parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def blocks(page, language):
    return re.findall(rf"```{language}\n(.*?)```", page.read_text(encoding="utf-8"), re.DOTALL)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    targets = re.findall(r"\]\((?!https?:)([^)#]+)", page.read_text(encoding="utf-8"))
    assert [target for target in targets if not (page.parent / target).exists()] == []


def test_the_readme_lists_every_page():
    readme = PAGES[0].read_text(encoding="utf-8")
    assert [page.name for page in PAGES[1:] if f"(docs/{page.name})" not in readme] == []


def test_the_python_examples_run(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    exec("\n".join(blocks(ROOT / "docs" / "python.md", "python")), {})
    assert "hour ≤" in Path("report.html").read_text(encoding="utf-8")


def test_the_score_examples_run(payments, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name in ("payments", "today", "clean", "march", "april"):
        payments.to_csv(f"{name}.csv", index=False)
    payments.assign(comment="").to_excel("payments.xlsx", sheet_name="March", index=False)
    payments.loc[15:24, ["id", "label"]].to_csv("answers.csv", index=False)
    for line in blocks(ROOT / "docs" / "command-line.md", "sh")[0].splitlines():
        result = CliRunner().invoke(main, shlex.split(line.partition(">")[0])[1:])
        assert "Ranked 600 rows" in result.stderr, line
    assert "Confirmed anomalies" in Path("march.html").read_text(encoding="utf-8")
