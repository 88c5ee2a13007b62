"""Mockus and Kuryla's experiments, as stages that write to the warehouse."""
