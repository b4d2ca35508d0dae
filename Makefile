PYTHON ?= python3
BIN := .venv/bin
QUESTION := Which market has the worst demand problem, and is an improvement project under way?
BENCHMARKS ?= harness grouped_question prompt_size verified_questions search parallel_sources serve_memory model_calls planted_causes explained_change oversized drive pdf_pages web_burst memories

.PHONY: demo test test-wheel bench

demo: .venv/installed
	$(BIN)/asktrail ask --demo "$(QUESTION)"

test: .venv/installed
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports
	$(BIN)/python -m compileall -q agent asktrail audit config connectors  # for the many tests that start a process
	$(BIN)/pytest -q -n auto

test-wheel:
	PYTHON=$(PYTHON) .ci/wheel "$(QUESTION)"

bench: .venv-bench/installed
	set -e; for name in $(BENCHMARKS); do .venv-bench/bin/python -m benchmarks.$$name; done

.venv/installed: pyproject.toml
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --editable ".[dev]"
	touch $@

.venv-bench/installed: pyproject.toml
	$(PYTHON) -m venv .venv-bench
	.venv-bench/bin/pip install --quiet --editable ".[dev,bench]"
	touch $@
