"""Networks that predict the tardy jobs, after Brichkova's thesis (2021), and their training."""
