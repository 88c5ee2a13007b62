"""Iterated greedy, which improves an order by rebuilding pieces of it."""
