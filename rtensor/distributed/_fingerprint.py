"""What tells one version of rtensor from another. Stages are sent in a private form, so a cluster must have one."""

import hashlib
from pathlib import Path

_SOURCES = sorted(Path(__file__).parents[1].rglob("*.py"))

FINGERPRINT = hashlib.sha256("".join(path.read_text("utf-8") for path in _SOURCES).encode()).hexdigest()[:12]
