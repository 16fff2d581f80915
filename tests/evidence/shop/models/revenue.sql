select region, sum(amount) as total, {{ var('revenue_extra', 1) }} as extra
from {{ ref('paid_orders') }} join {{ ref('regions') }} using (code)
group by region
