"""Iterated greedy, which improves an order by destroying and repairing pieces of it."""
