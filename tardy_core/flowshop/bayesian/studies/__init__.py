"""The paper's experiments, as stages that write to the warehouse."""
