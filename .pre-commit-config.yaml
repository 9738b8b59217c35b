# After `make test`: .venv/bin/pre-commit install
repos:
  - repo: local
    hooks:
      - id: ruff-check
        name: ruff check
        entry: .venv/bin/ruff check --fix
        language: system
        types: [python]
      - id: ruff-format
        name: ruff format
        entry: .venv/bin/ruff format
        language: system
        types: [python]
      - id: config-syntax
        name: suites are JSON
        entry: .venv/bin/python -c "import json, sys; [json.load(open(f)) for f in sys.argv[1:]]"
        language: system
        types: [json]
      - id: large-files
        name: no file over 500 kB
        entry: .venv/bin/python -c "import os, sys; sys.exit(' '.join(f for f in sys.argv[1:] if os.path.getsize(f) > 500_000) or 0)"
        language: system
