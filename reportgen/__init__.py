"""Says whether today's numbers can be relied on, and if not, exactly which ones."""
