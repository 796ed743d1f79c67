PYTHON ?= python3
BIN := .venv/bin

.PHONY: run test lint bench screenshots requirements

run: .venv/.installed
	$(BIN)/python app.py

test: .venv/.installed-test
	$(BIN)/python -m pytest -n 2

lint: .venv/.installed-test
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy

# With DATA=folder, also the benchmarks on public data sets; docs/performance.md lists them.
bench: .venv/.installed-bench
	$(BIN)/python -m benchmarks $(DATA)

screenshots: .venv/.installed-test
	$(BIN)/python -m benchmarks.screenshots $(DATA)

# Pins for every platform, from pyproject.toml. A deployment from the Procfile installs only this
# file, so it includes the team extra. The header would record this machine's options.
requirements: .venv/.installed-test
	$(BIN)/uv pip compile --quiet --universal --python-version 3.11 --no-header --no-annotate \
		--extra team pyproject.toml -o requirements.txt

.venv/.installed: pyproject.toml requirements.txt
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --disable-pip-version-check -r requirements.txt -e .
	touch $@

.venv/.installed-test: .venv/.installed
	$(BIN)/pip install --quiet --disable-pip-version-check -r requirements.txt -e '.[test]'
	@# Without either browser, the tests that need one skip and say why.
	command -v chromium || command -v chromium-browser || $(BIN)/playwright install chromium || true
	touch $@

.venv/.installed-bench: .venv/.installed-test
	$(BIN)/pip install --quiet --disable-pip-version-check -r requirements.txt -e '.[bench]'
	touch $@
