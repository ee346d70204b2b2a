"""Starting the processes that serve this one."""

import subprocess
import sys
from collections.abc import Sequence
from typing import Any


def start_in_own_group(command: Sequence[str], **options: Any) -> subprocess.Popen[bytes]:
    """A child process that the terminal's Ctrl-C does not reach."""
    if sys.platform == "win32":
        return subprocess.Popen(command, creationflags=subprocess.CREATE_NEW_PROCESS_GROUP, **options)
    return subprocess.Popen(command, start_new_session=True, **options)
