"""Learns travel times from the stored arrivals, and keeps them in SQL."""
