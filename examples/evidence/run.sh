#!/usr/bin/env bash
# From a batch to a release, with nothing but reportgen. Try `bash run.sh incoming/repeated.csv` for one that is blocked.
set -euo pipefail
cd "$(dirname "$0")"
batch=${1:-incoming/good.csv}
route=(--source csv --sink csv --strategy append)

echo "1. The gate checks the batch, and writes the three artifacts whether or not it publishes."
reportgen gate orders "$batch" --as-of 2026-08-04T02:00 --publish-to orders/2026-08-04.csv \
    --evidence-dir out/artifacts --route csv:csv:append || [ $? = 1 ]

echo -e "\n2. The evidence gate sums them up as a scorecard."
reportgen evidence "${route[@]}" --as-of 2026-08-04T02:05 --output-dir out/scorecard \
    --artifact data_contract=out/artifacts/data_contract.json \
    --artifact quarantine=out/artifacts/quarantine.json \
    --artifact reconciliation=out/artifacts/reconciliation.json

echo -e "\n3. A release gate requires that scorecard, and verifies the artifacts' checksums."
reportgen evidence "${route[@]}" --as-of 2026-08-04T09:00 --output-dir out/release \
    --artifact route_data_quality=out/scorecard/route_data_quality.json --require route_data_quality

echo -e "\n4. The daily report counts the same artifacts."
reportgen run --as-of 2026-08-04T09:30
