"""The networks of Brichkova's thesis (2021), Tardy's own `guided`, and their training."""
