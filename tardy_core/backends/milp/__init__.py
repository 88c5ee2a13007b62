"""The integer programs, and their translations for Gurobi, HiGHS and CPLEX."""
