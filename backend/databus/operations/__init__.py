"""Monitoring and housekeeping: health, the operations page, metrics, alarms and retention."""
