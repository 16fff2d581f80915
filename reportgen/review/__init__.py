"""The handover: what the last few days' reports add up to."""
