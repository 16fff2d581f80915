sources:
  - name: till
    schema: raw
    config:
      loaded_at_field: loaded_at
      freshness:
        warn_after: {count: 6, period: hour}
        error_after: {count: 2, period: day}
    tables:
      - name: sales
        identifier: till_sales
        columns:
          - name: amount
            data_tests: [not_null]
      - name: refunds
        config:
          loaded_at_field: cast(loaded_on as timestamp)
        columns:
          - name: order_id
            data_tests:
              - relationships:
                  arguments: {to: "source('till', 'sales')", field: id}

groups:
  - name: finance
    owner: {name: Finance data team, email: finance@example.com}

models:
  - name: orders
    config:
      meta: {owner: Data platform}
    columns:
      - name: id
        data_tests: [unique, not_null]
      - name: code
        data_tests:
          - accepted_values:
              arguments: {values: [n, s]}
              config: {severity: WARN}
          - not_null:
              config: {where: "amount > 100"}
  - name: revenue
    config: {group: finance}
    columns:
      - name: region
        data_tests: [unique]
  - name: board
    config: {group: finance}

exposures:
  - name: revenue_dashboard
    label: Revenue dashboard
    type: dashboard
    url: https://bi.example.com/revenue
    owner: {name: Finance data team}
    depends_on: ["ref('revenue')"]
