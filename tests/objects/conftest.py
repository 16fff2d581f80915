from storage_support import bucket

__all__ = ["bucket"]
