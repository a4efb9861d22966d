PYTHON ?= python3
BIN := .venv/bin
UV := .uv/bin/uv
INSTALLED := .venv/.installed

.PHONY: demo test lint test-browser test-wheel test-cluster install

demo: $(INSTALLED)
	$(BIN)/clicksift demo

test: $(INSTALLED)
	$(BIN)/pytest -q --numprocesses 2 --dist loadfile

lint: $(INSTALLED)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/sqlfluff lint sql --processes 2 --disable-progress-bar
	$(BIN)/lint-imports

test-browser: $(INSTALLED)
	$(BIN)/pytest -q -m browser

test-wheel: $(INSTALLED)
	PATH="$(abspath .uv/bin):$$PATH" $(BIN)/pytest -q -m wheel

test-cluster: $(INSTALLED)
	bash tests/cluster/install.sh
	$(BIN)/pytest -q -m cluster

install: $(INSTALLED)

$(INSTALLED): pyproject.toml uv.lock | $(UV)
	$(UV) sync --locked --all-extras --python $(PYTHON)
	touch $@

$(UV):
	$(PYTHON) -m venv .uv
	.uv/bin/pip install --quiet 'uv>=0.14,<0.15'
