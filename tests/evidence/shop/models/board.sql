select sum(total) as total from {{ ref('revenue') }}
