"""Prefect flows and profiles: the wiring of the pipeline."""
