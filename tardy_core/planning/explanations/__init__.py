"""Why a job is late, when it can be promised, and what insisting on it costs."""
