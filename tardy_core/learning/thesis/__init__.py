"""The networks of Brichkova's thesis (2021), and the repair of their predictions."""
