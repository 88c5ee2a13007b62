"""The searches that prove a sequence optimal, or a set of jobs infeasible."""
