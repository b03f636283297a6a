PYTHON ?= python3
BIN := .venv/bin
UV := .tools/bin/uv
READY := .venv/.ready
LOWEST := .tools/lowest
SLOW_TESTS := tests/benchmarks tests/test_fuzz.py tests/changes/test_fault_sweep.py tests/changes/test_people_sweep.py tests/changes/test_kills.py

.PHONY: demo test test-lowest lint lock reference interop benchmark bundle install-check

demo: $(READY)
	@$(BIN)/notion-tasks-mcp demo

test: $(READY)
	$(BIN)/pytest -q -n auto

# The second install adds the test tools, and leaves what the first one chose.
test-lowest: $(UV)
	$(UV) venv --quiet --clear --python $(PYTHON) $(LOWEST)
	$(UV) pip install --quiet --python $(LOWEST) --compile-bytecode --resolution lowest-direct --editable .
	$(UV) pip install --quiet --python $(LOWEST) --requirements pyproject.toml --extra dev
	$(LOWEST)/bin/pytest -q -n auto $(addprefix --ignore=,$(SLOW_TESTS))

interop: $(READY)
	cd tests/interop && npm ci --ignore-scripts --no-audit --no-fund
	$(BIN)/pytest -q -m node

benchmark: $(READY)
	cd tests/interop && npm ci --ignore-scripts --no-audit --no-fund
	$(BIN)/python -m benchmarks.scripted

# The bundle holds the last commit, so that no stray file can get into it. `pack` validates the manifest first.
bundle:
	cd bundle && npm ci --ignore-scripts --no-audit --no-fund
	rm -rf dist/bundle && mkdir -p dist/bundle
	git archive HEAD notion_tasks_mcp pyproject.toml uv.lock README.md LICENSE | tar -x -C dist/bundle
	git archive HEAD:bundle manifest.json server.py | tar -x -C dist/bundle
	bundle/node_modules/.bin/mcpb pack dist/bundle dist/notion-tasks-mcp.mcpb
	rm -rf dist/bundle

install-check: $(READY) bundle
	$(BIN)/pytest -q -m install tests/install

lint: $(READY)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

reference: $(READY)
	PYTHONUTF8=1 $(BIN)/python -m notion_tasks_mcp.actions.reference > docs/actions.md

lock: $(UV)
	$(UV) lock

$(UV):
	$(PYTHON) -m venv .tools
	.tools/bin/pip install --quiet "uv>=0.13,<0.14"

$(READY): pyproject.toml uv.lock | $(UV)
	$(UV) sync --quiet --locked --extra dev --compile-bytecode --python $(PYTHON)
	@touch $@
