# yaml-language-server: $schema=../docs/schemas/notes.json
disputes:
  - title: Two meanings of "active customer"
    owner: Finance definition owner
    opened: 2026-07-20
    domains: [Customers]
    text: |
      To marketing, a customer is active after **a purchase in the last 90 days**. To finance, **every open account** is.
      The two dashboards are about 40,000 people apart, and each is right by its own rule. One rule has to be chosen.
  - title: Which day does a refund belong to?
    owner: Finance definition owner
    opened: 2026-07-27
    domains: [Revenue, Orders]
    text: |
      Today a refund lowers the revenue of **the day of the order**, so past days keep changing. It could instead lower
      **the day it is paid out**. Nobody has decided which is meant.

incidents:
  - pipeline: revenue_daily
    date: 2026-08-04
    cause: The export read from a replica that was still catching up.
    fix: The export now waits for the replica. The day will be loaded again at 06:00 tomorrow.
  - pipeline: inventory_daily
    date: 2026-08-04
    cause: The supplier's new product line uses a category code that our mapping lacks.
    text: Stock totals are right. Figures **by category** leave these products out until the mapping has the code.

waivers:
  - pipeline: finance_extract
    check: reconciliation
    up_to: 0.5%
    opened: 2026-08-03
    until: 2026-08-06
    owner: Data platform
    reason: Finance would rather have the figure, with its gap stated, than wait for the cause

actions:
  - {action: Load revenue for 2026-08-04 again, owner: Data platform, due: 2026-08-05, pipeline: revenue_daily}
  - {action: Add the new code to the category mapping, owner: Data platform, due: 2026-08-07, pipeline: inventory_daily}
  - {action: Find out whether the finance extract ends its day an hour early, owner: Data platform, due: 2026-08-06, pipeline: finance_extract}
  - {action: Choose one meaning of "active customer", owner: Finance definition owner, due: 2026-08-07}
  - {action: Decide which day a refund belongs to, owner: Finance definition owner, due: 2026-08-07}
