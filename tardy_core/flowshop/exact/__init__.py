"""The searches that prove an order optimal: branch and bound, and the MILP."""
