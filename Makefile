# Each target makes what it needs in .venv. ARGS goes to its command: make test ARGS="-k budget"
PYTHON ?= python3
BIN := .venv/bin
INSTALL := $(BIN)/python -m pip install --quiet --disable-pip-version-check -c constraints.txt

.PHONY: bench chaos demo docs lint test test-clients test-deploy test-install
.NOTPARALLEL:

demo: .venv/.installed
	$(BIN)/nightdesk demo $(ARGS)

# Without Seam's fake or Home Assistant their tests are skipped, except under CI.
test: .venv/.installed-test
	tests/support/install_connectors.sh || [ -z "$$CI" ]
	$(BIN)/pytest -n 2 -rfEs $(ARGS)

# Other people's clients and the examples; nginx and PgBouncer; installing with pip and uv.
test-clients test-deploy test-install: test-%: .venv/.installed-test
	$(BIN)/pytest -rfEs tests/$* $(ARGS)

docs: .venv/.installed-test
	$(BIN)/python -m tests.support.reference

chaos: .venv/.installed-test
	$(BIN)/python -m tests.chaos $(ARGS)

bench: .venv/.installed-test
	@$(BIN)/python -m benchmarks $(ARGS)

lint: .venv/.installed-lint
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

# pip is the last thing that venv writes, so a half-made environment is made again.
$(BIN)/pip:
	$(PYTHON) -m venv .venv

.venv/.installed: pyproject.toml constraints.txt | $(BIN)/pip
	$(INSTALL) -e .
	@touch $@

.venv/.installed-%: pyproject.toml constraints.txt | $(BIN)/pip
	$(INSTALL) -e '.[test,$*]'
	@touch $@ .venv/.installed .venv/.installed-test
