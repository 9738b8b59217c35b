PYTHON ?= $(if $(shell command -v python3.14),python3.14,python3)
BIN := .venv/bin
READY := .venv/.installed
SUPPORTED := import sys; sys.version_info[:2] == (3, 14) or sys.exit( \
	"reelsift needs Python 3.14, the newest that Airflow takes, and this is %d.%d. " \
	"Install it, or name it as in: make PYTHON=/path/to/python3.14" % sys.version_info[:2])

# A .venv is made again if its Python is gone or unsupported, or is not the one that was named.
VERSION = $(shell $(1) -c '$(SUPPORTED); print(sys.version)' 2>/dev/null)
HAS := $(call VERSION,$(BIN)/python)
WANTS := $(if $(filter command,$(origin PYTHON)),$(call VERSION,$(PYTHON)),$(HAS))
ifneq ($(or $(HAS),none),$(WANTS))
.PHONY: $(BIN)/uv $(READY)
AFRESH := --clear
endif

.PHONY: run up compose test test-all lint lock .env

# Both pipelines on their samples, or `make run SOURCE=ml-100k` for movies on real data.
run: $(READY)
	@$(BIN)/reelsift run $(if $(SOURCE),movies --source "$(SOURCE)")

up: $(READY)
	@$(BIN)/reelsift up

compose: .env
	@mkdir -p data
	docker compose up --detach --build
	@. ./.env && echo "Airflow is at http://127.0.0.1:$${AIRFLOW_PORT:-8080}: admin, $$ADMIN_PASSWORD"
	@. ./.env && echo "Apps ask at http://127.0.0.1:$${SERVE_PORT:-8000}, with SERVE_TOKEN from .env"

# Adds the secrets that are missing, and keeps the others.
.env:
	@umask 077; touch $@; [ -z "$$(tail -c 1 $@)" ] || echo >> $@; \
	for name in ADMIN_PASSWORD API_SECRET_KEY FERNET_KEY JWT_SECRET POSTGRES_PASSWORD SERVE_TOKEN; do \
		grep -q "^$$name=" $@ || echo "$$name=$$(head -c 32 /dev/urandom | base64 | tr '+/' '_-')"; \
	done >> $@

test: $(READY)
	$(BIN)/pytest -m "not slow"

test-all: test
	$(BIN)/pytest -m slow

lint: $(READY)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

lock: $(BIN)/uv
	$(BIN)/uv pip compile --quiet --universal --python-version 3.14 --all-extras --no-header \
		--no-annotate pyproject.toml --output-file requirements.lock

$(BIN)/uv:
	@$(PYTHON) -c '$(SUPPORTED)'
	@$(PYTHON) -m venv $(AFRESH) .venv
	@$(BIN)/pip install --quiet --disable-pip-version-check uv

$(READY): requirements.lock pyproject.toml | $(BIN)/uv
	@echo "Installing the pinned packages into .venv"
	@$(BIN)/uv pip install --quiet --compile-bytecode --python $(BIN)/python \
		--requirement requirements.lock --editable .
	@$(BIN)/python -m compileall -q src
	@$(BIN)/python -m reelsift.spark.java
	@touch $@
