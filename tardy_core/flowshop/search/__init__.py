"""The flow-shop solver: iterated greedy, beam search, and branch and bound."""
