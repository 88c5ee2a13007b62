"""Great Expectations suites over the warehouse's instances and labels."""

import os

os.environ.setdefault("GX_ANALYTICS_ENABLED", "false")
