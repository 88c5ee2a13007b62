"""Prefect flows and their profiles: wiring only.

Importing this package turns telemetry off, and keeps Prefect's requests to this machine away from
any proxy. Both have to happen before Prefect is imported.
"""

import os

os.environ.setdefault("DO_NOT_TRACK", "1")
os.environ.setdefault("PREFECT_SERVER_ANALYTICS_ENABLED", "false")
os.environ.setdefault("PREFECT_CLOUD_ENABLE_ORCHESTRATION_TELEMETRY", "false")

_direct = os.environ.get("no_proxy") or os.environ.get("NO_PROXY", "")
if _direct != "*":
    _hosts = dict.fromkeys([*filter(None, _direct.split(",")), "127.0.0.1", "localhost"])
    os.environ.update(dict.fromkeys(("no_proxy", "NO_PROXY"), ",".join(_hosts)))
