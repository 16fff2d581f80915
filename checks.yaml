# yaml-language-server: $schema=docs/schemas/checks.json
# The sample. See it with: reportgen run --as-of 2026-08-04T09:30
title: Data quality
timezone: Europe/London
reported_to: [Data platform team, Finance definition owner]
notes: sample_data/notes.yaml
receipts: sample_data/receipts

domains:
  Orders: {owner: Data platform, affects: [the Orders dashboard]}
  Revenue: {owner: Data platform, affects: [the Revenue dashboards]}
  Customers: {owner: Data platform, affects: [the Customer dashboard]}
  Inventory: {owner: Data platform, affects: [stock by category]}
  Web analytics: {owner: Data platform, affects: [the Traffic dashboard]}
  Finance: {owner: Finance definition owner, affects: [the daily finance pack]}

pipelines:
  orders_daily:
    domain: Orders
    source: sample_data/orders.parquet
    day: order_date
    depends_on: [customers_daily]
    freshness: {column: loaded_at, due: "03:00"}
    uniqueness: {key: [order_id]}
    reconciliation:
      sum: amount
      against: {source: sample_data/ledgers/orders.csv, day: date, sum: total}

  refunds_daily:
    domain: Orders
    source: sample_data/refunds.csv
    day: refund_date
    freshness: {column: loaded_at, due: "03:00"}
    uniqueness: {key: [refund_id]}

  revenue_daily:
    domain: Revenue
    source: sample_data/revenue/*.parquet
    day: revenue_date
    freshness: {column: loaded_at, due: "03:00"}
    uniqueness: {key: [line_id]}
    reconciliation:
      sum: amount
      against: {source: sample_data/ledgers/revenue.csv, day: date, sum: total}

  customers_daily:
    domain: Customers
    source: sample_data/customers.parquet
    day: signup_date
    freshness: {column: loaded_at, due: "03:00"}
    uniqueness: {key: [customer_id], scope: all}
    reconciliation:
      against: {source: sample_data/ledgers/customers.csv, day: date, sum: total}

  support_tickets_daily:
    domain: Customers
    source: sample_data/support_tickets.jsonl.gz
    day: opened_on
    freshness: {column: loaded_at, due: "05:00"}
    uniqueness: {key: [ticket_id]}

  inventory_daily:
    domain: Inventory
    source: sample_data/inventory.parquet
    day: stock_date
    freshness: {column: loaded_at, due: "04:00"}
    uniqueness: {key: [sku]}
    nulls: {columns: [category]}
    reconciliation:
      sum: units
      against: {source: sample_data/ledgers/inventory.csv, day: date, sum: total}

  deliveries_daily:
    domain: Inventory
    source: sample_data/deliveries.csv
    day: delivery_date
    schedule: weekdays
    freshness: {column: loaded_at, due: "04:00"}
    uniqueness: {key: [delivery_id]}

  web_events_hourly:
    domain: Web analytics
    source: sample_data/web_events.parquet
    day: occurred_at
    schedule: hourly
    freshness: {column: loaded_at, max_age: 2h}
    uniqueness: {key: [event_id]}

  finance_extract:
    domain: Finance
    source: sample_data/finance_extract.parquet
    day: extract_date
    lag_days: 1
    freshness: {column: loaded_at, due: "05:00"}
    uniqueness: {key: [entry_id]}
    reconciliation:
      sum: amount
      key: [entry_id]
      against: {source: sample_data/ledgers/finance.parquet, day: booked_at, sum: amount}
