PYTHON ?= python3
# The uv on PATH, or else a private one, which the rule at the end installs.
UV := $(if $(shell command -v uv),uv,.uv/bin/uv)

.PHONY: install demo test test-slow test-postgres test-containers lint translations environment browser uv

install: environment
	@.venv/bin/python -m databus.stack

demo: install
	@exec .venv/bin/databus demo

test: install browser
	.venv/bin/pytest

test-slow: install browser
	.venv/bin/pytest -m slow
	.venv/bin/python -m tests.on_postgres -m slow tests/end_to_end/test_schema_fuzzing.py

test-postgres: install
	.venv/bin/python -m tests.on_postgres

test-containers: environment
	.venv/bin/pytest -m containers

lint: environment
	.venv/bin/ruff check .
	.venv/bin/ruff format --check .
	.venv/bin/mypy
	.venv/bin/lint-imports
	PYTHONPATH=. .venv/bin/databus makemigrations --check --dry-run --settings tests.settings

translations: environment
	.venv/bin/python -m tests.translations

environment: $(UV)
	$(UV) sync --frozen --quiet

# Where Chromium cannot be installed, the browser tests skip and say so.
browser:
	@if ! command -v chromium >/dev/null && [ "$$(id -u)" = 0 ] && command -v apt-get >/dev/null; then \
		echo "Installing chromium with apt-get"; apt-get update -qq; \
		DEBIAN_FRONTEND=noninteractive apt-get install -qq --no-install-recommends chromium >/dev/null || true; \
	fi

# --target needs neither root nor the venv module, which Debian leaves out of its Python.
.uv/bin/uv:
	$(PYTHON) -m pip install --quiet --target .uv uv || { $(PYTHON) -m venv .uv && .uv/bin/pip install --quiet uv; }
