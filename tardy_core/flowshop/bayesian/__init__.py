"""Mockus and Kuryla's "learning" Bayesian heuristics (Informatica 6(3), 1995, 289-298)."""
