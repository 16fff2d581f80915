#!/usr/bin/env bash
set -euo pipefail
bash .ci/apt make git chromium
