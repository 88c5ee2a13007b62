"""Figures: the rows of a query in, a Plotly figure out."""
