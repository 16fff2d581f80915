# Fourteen invented orders, each with its customer's record. README.md has the commands.
title: Orders, field by field
timezone: Australia/Sydney
quality_scoring: {blend: rules}

x-customers: &customers {name: customers, key: record}

pipelines:
  orders:
    source: published/orders.csv
    freshness: off
    volume: off                   # one batch has no baseline; keep this on for a real feed
    nulls: off                    # mobile_present counts the blanks
    uniqueness: order_id          # also names a row in the audit log
    quarantine: {stop_at: 20%}
    rules:
      postcode_known:
        column: postcode
        in_table: reference/postcodes.csv
        action: quarantine
      order_date_plausible:
        column: order_date
        range: {from: 1990-01-01, to: as_of}
        action: quarantine
      amount_format:
        column: amount
        matches: 'A\$\d{1,3}(,\d{3})*\.\d\d'
        words: must be written as A$0,000.00
        action: standardise       # only where the row records its currency
        to: CASE WHEN currency = 'AUD' THEN 'A$' || format('{:,.2f}', TRY_CAST(amount AS DECIMAL(18, 2))) END
      mobile_present:
        column: mobile
        present: true
        grain: *customers
        action: unresolved
      postcode_across_systems:
        column: postcode
        dimension: consistency
        not_assessed: there is no second system to compare with
      customer_once:
        column: customer_id
        unique: true
        grain: *customers
        action: unresolved
      captured_lately:
        column: captured_at
        max_age: 90d
      industry_registered:
        column: industry
        verified_by: {source: reference/business_register.csv, key: customer_id}
        grain: *customers
        action: none              # measured, with no entry in the audit log
      contact_and_amount_true:
        column: [mobile, postcode, amount]
        dimension: accuracy
        not_assessed: nothing authoritative records these values
      industry_spread:            # a form's first option is often left as it is
        column: industry
        max_share: 20%
        scored: false
      customer_link:
        link:
          weights: {email: 0.55, name: 0.30, postcode: 0.15}
          similar: [name]
          block_by: [email, postcode]
          review_from: 0.58
        grain: *customers
        action: unresolved
        scored: false
