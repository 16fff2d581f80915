shop:
  target: dev
  outputs:
    dev: {type: duckdb, path: data/warehouse.duckdb, threads: 1}
