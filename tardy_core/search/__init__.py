"""The solver, as compiled kernels."""
