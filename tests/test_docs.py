import re
import shlex
from itertools import pairwise
from pathlib import Path

import pandas as pd
import pytest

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


@pytest.fixture
def files(payments, tmp_path, monkeypatch):
    """A working folder with every file that an example names."""
    monkeypatch.chdir(tmp_path)
    table = payments[::3].rename(columns={"label": "fraud"})
    for name in ("payments", "today", "clean", "march", "april"):
        table.to_csv(f"{name}.csv", index=False)
    with pd.ExcelWriter("payments.xlsx") as book:
        for sheet in ("March", "May"):
            table.assign(comment="", branch="a").to_excel(book, sheet_name=sheet, index=False)
    table[["id", "fraud"]][4:12].to_csv("answers.csv", index=False)


@pytest.mark.parametrize("page", [p for p in PAGES if blocks(p, "python")], ids=lambda p: p.name)
def test_the_python_examples_run(page, files):
    exec("\n".join(blocks(page, "python")), {})


def commands(page):
    """Those that end by themselves and need nothing but files."""
    lines = "".join(blocks(page, "sh")).replace("\\\n", "").splitlines()
    ours = re.compile(r"oddsift ((score|compare|simulate|stream generator)[^>#]*)")
    return [shlex.split(found[1]) for found in map(ours.match, lines) if found]


@pytest.mark.parametrize("page", list(filter(commands, PAGES)), ids=lambda page: page.name)
def test_the_commands_run(page, files, run):
    for words in commands(page):
        result = run(*words)
        assert result.exit_code == 0, (words, result.stderr)
        outputs = [name for flag, name in pairwise(words) if flag in ("-o", "--save", "--report")]
        assert all(map(Path.exists, map(Path, outputs))) if outputs else result.stdout, words
