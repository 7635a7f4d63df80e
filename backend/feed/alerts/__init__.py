"""Service alerts."""
