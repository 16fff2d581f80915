"""What other tools report: evidence files, dbt's artifacts and a scheduler's runs."""
