"""The constraint model, and its translations for CP-SAT and CP Optimizer."""
