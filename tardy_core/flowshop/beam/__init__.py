"""Bidirectional beam search, which builds an order from both ends."""
