PYTHON ?= python3
# The uv on PATH, or else a private one, which the rule at the end installs.
UV := $(if $(shell command -v uv),uv,.uv/bin/uv)
# Only the tests need PostgreSQL.
SERVERS := rabbitmq-server redis-server mosquitto $(if $(filter test%,$(MAKECMDGOALS)),postgresql)
CONDA := $(shell command -v micromamba || command -v mamba || command -v conda)
# The tests mostly wait for servers, so several modules run side by side.
JOBS ?= 3
PYTEST = .venv/bin/pytest --numprocesses $(JOBS) --dist loadfile
MANAGE = PYTHONPATH="$(CURDIR)" DJANGO_SETTINGS_MODULE=tests.settings "$(CURDIR)/.venv/bin/django-admin"

.PHONY: install demo test test-slow test-postgres test-containers lint translations environment test-tools uv

# Where apt has to supply Python, it supplies the missing servers too, so that root is needed only once.
install: WITH_PYTHON = $(if $(CONDA),,$(foreach name,$(SERVERS),$(shell PATH="$$PATH:/usr/sbin" command -v $(name) >/dev/null || echo $(name))))
install: environment
	@.venv/bin/databus install_servers $(SERVERS)

demo: install
	@exec .venv/bin/databus demo

test: install test-tools
	$(PYTEST)

test-slow: install test-tools
	$(PYTEST) -m slow
	.venv/bin/python -m tests.on_postgres -m slow tests/end_to_end/test_schema_fuzzing.py

test-postgres: install
	.venv/bin/python -m tests.on_postgres

test-containers: environment
	@docker info >/dev/null && docker compose version >/dev/null || { echo "This needs a Docker engine and Compose."; exit 1; }
	$(PYTEST) -m containers

lint: environment
	.venv/bin/ruff check .
	.venv/bin/ruff format --check .
	.venv/bin/mypy
	.venv/bin/lint-imports
	$(MANAGE) makemigrations --check --dry-run

# The compiled catalogue is committed, as Django's own are, so that installing Databús needs no gettext.
translations: environment test-tools
	cd backend && $(MANAGE) makemessages --locale es --no-location --no-obsolete --no-wrap && $(MANAGE) compilemessages

environment: $(UV)
	$(UV) sync --frozen --quiet --compile-bytecode

# Where Chromium or gettext cannot be installed, the tests that need it skip and say so.
test-tools: MISSING = $(if $(shell command -v chromium),,chromium) $(if $(shell command -v xgettext),,gettext)
test-tools:
	@if [ -n "$(strip $(MISSING))" ] && [ "$$(id -u)" = 0 ] && command -v apt-get >/dev/null; then \
		echo "Installing $(strip $(MISSING)) with apt-get"; apt-get update -qq; \
		DEBIAN_FRONTEND=noninteractive apt-get install -qq --no-install-recommends $(MISSING) >/dev/null || true; \
	fi

# --target needs neither root nor the venv module, which Debian leaves out of its Python. Nor does it touch the system's
# packages, which Debian and Ubuntu forbid. This Python may be too old for Databús: uv then downloads another.
.uv/bin/uv:
	@if $(PYTHON) -m pip --version >/dev/null 2>&1 || $(PYTHON) -m ensurepip --version >/dev/null 2>&1; then :; \
	elif command -v apt-get >/dev/null; then sh backend/databus/stack/apt-install.sh python3-pip $(WITH_PYTHON); \
	else echo "Databús needs uv, or Python 3 with pip. Install either, then try again." >&2; exit 1; fi
	$(PYTHON) -m pip install --quiet --target .uv uv || { $(PYTHON) -m venv .uv && .uv/bin/pip install --quiet uv; }
