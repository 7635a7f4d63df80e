"""Builds the live feeds from what SQL and Redis hold, and publishes them."""
