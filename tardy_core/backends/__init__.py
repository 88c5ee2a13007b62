"""Integer and constraint programs. Each is stated once, as data, for two solvers to read."""
