"""A relation for any day, whatever holds the rows."""
