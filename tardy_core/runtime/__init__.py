"""What all compiled kernels share: compilation, SIMD, work budgets, interrupts and sorting."""
