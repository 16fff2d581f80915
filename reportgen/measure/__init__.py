"""SQL that yields counts. Nothing here judges."""
