"""Validated settings and notes."""
