"""The experiments of the thesis and of the flow-shop paper. One flow runs them all."""
