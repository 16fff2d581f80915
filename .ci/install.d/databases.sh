#!/usr/bin/env bash
# PostgreSQL and Trino, which the tests start on loopback.
set -euo pipefail
compgen -G '/usr/lib/postgresql/*/bin/initdb' >/dev/null || bash .ci/apt postgresql
trino=~/.cache/reportgen-tests/trino
[ -d "$trino/opt/trino-server" ] || micromamba create -q -y -p "$trino" -c conda-forge trino-server=434
