"""The search that proves a schedule optimal."""
