"""The pipeline's stages, one module each, free of any orchestrator.

A stage takes a run and the names of earlier parts, publishes one part, and returns its name. The
name is a hash of the inputs and settings, so work that the workspace holds is not done again.
"""
