"""Stages that only the papers' experiments use."""
