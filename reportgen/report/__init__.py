"""Puts what the checks found, the notes and the previous report into words: one plain `Report`."""
