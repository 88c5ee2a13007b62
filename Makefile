PYTHON ?= python3
BIN := .venv/bin

.PHONY: demo test lint kernels chromium

demo: .venv/installed
	$(BIN)/tardy solve examples/orders.csv
	$(BIN)/tardy solve examples/paint/orders.csv --changeovers examples/paint/changeovers.csv \
		--initial-state examples/paint/state.csv --downtime examples/paint/downtime.csv
	$(BIN)/tardy run --profile demo

test:
	$(MAKE) --jobs 3 --no-print-directory chromium lint kernels
	$(BIN)/pytest --numprocesses 2 --dist loadfile

# Compiled once here, rather than in both test processes.
kernels: .venv/installed-dev
	$(BIN)/tardy solve examples/orders.csv >/dev/null
	$(BIN)/tardy solve examples/paint/orders.csv >/dev/null
	$(BIN)/tardy solve examples/routings.csv --start 2027-03-09 >/dev/null
	$(BIN)/tardy solve examples/orders.csv --objective tardiness >/dev/null
	$(BIN)/tardy flowshop examples/line.csv >/dev/null

lint: .venv/installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

# For the browser tests. Playwright's own download needs a host that many machines cannot reach.
chromium:
	@command -v "$${CHROMIUM:-chromium}" >/dev/null && exit; \
	command -v apt-get >/dev/null || { \
		echo "The browser tests need Chromium. Put chromium on PATH, or set CHROMIUM to" \
			"the path of Chromium or Chrome." >&2; exit 1; }; \
	echo "Installing Chromium with apt-get, for the browser tests."; \
	[ "$$(id -u)" = 0 ] || sudo=sudo; \
	$$sudo apt-get update -qq && $$sudo env DEBIAN_FRONTEND=noninteractive \
		apt-get install -qq --no-install-recommends chromium >/dev/null

.venv/installed: pyproject.toml constraints.txt
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --constraint constraints.txt --editable .
	touch $@

.venv/installed-dev: .venv/installed
	$(BIN)/pip install --quiet --constraint constraints.txt --editable '.[dev]'
	touch $@
