"""Scheduling, polling, transforming and delivering. It knows no vendor and no document type."""
