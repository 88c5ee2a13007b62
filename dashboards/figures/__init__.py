"""Figures for the app, the export and the docs: rows in, a Plotly figure out."""
