"""Score cards: another view of a run's checks. Nothing here reads the data."""
