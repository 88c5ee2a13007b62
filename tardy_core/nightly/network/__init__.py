"""Retrains a network from its champion, and holds its trial."""
