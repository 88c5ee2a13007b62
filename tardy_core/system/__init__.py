"""Safe use of the host: atomic writes, loopback servers, and charts that need no network."""
