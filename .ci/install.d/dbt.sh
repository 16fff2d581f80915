#!/usr/bin/env bash
# dbt pins its own dependencies, so it has an environment of its own.
set -euo pipefail
home=~/.cache/reportgen-tests/dbt
if [ ! -x "$home/bin/dbt" ]; then
    python3 -m venv "$home"
    "$home/bin/pip" install -q 'dbt-core>=1.11,<1.12' dbt-duckdb
fi
