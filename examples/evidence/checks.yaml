state: out/state
output: out/reports

pipelines:
  orders:
    source: orders/*.csv
    day: day
    uniqueness: {key: [order_id]}
    reconciliation:
      sum: amount
      against: {source: ledger.csv, day: day, sum: total}
    evidence:
      route: csv:csv:append
      files: [out/artifacts/data_contract.json, out/artifacts/quarantine.json, out/artifacts/reconciliation.json]
