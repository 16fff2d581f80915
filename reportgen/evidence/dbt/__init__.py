"""Reads dbt's artifacts, to write a config from them and to count them in the daily report."""
