"""Running an R script that was written for the `tensorflow` package."""

import os
import shutil
import sys
import tempfile
from pathlib import Path

from rtensor._dropin.children import run_child

#: R runs this in place of the user's profile. It runs that first, so that no start-up file can undo our settings.
_PROFILE = """
local({
  own <- Sys.getenv("RTENSOR_USER_PROFILE")
  if (nzchar(own)) Sys.setenv(R_PROFILE_USER = own) else Sys.unsetenv("R_PROFILE_USER")
  profiles <- Filter(file.exists, if (nzchar(own)) own else c(".Rprofile", "~/.Rprofile"))
  if (length(profiles) > 0L) source(profiles[[1L]])

  if (!nzchar(system.file(package = "rtensor"))) {
    message("rtensor: the R package is not installed for ", R.home(), ". In rtensor's source, run: R CMD INSTALL .")
    quit(status = 1L)
  }
  Sys.setenv(RETICULATE_PYTHON = Sys.getenv("RTENSOR_PYTHON"))
  rtensor::use_as_tensorflow()
})
"""


def run_r_script(path: str, args: list[str]) -> int:
    """Run the script under Rscript with rtensor standing in for TensorFlow, and return its exit status.

    The script gets this process's standard streams and Python. If it cannot be started, the reason goes to standard
    error and the status is 1.
    """
    rscript = shutil.which("Rscript") or shutil.which("Rscript", path=os.path.dirname(sys.executable))
    if rscript is None:
        print(f"rtensor: cannot run {path}. Rscript is not on the PATH. Install R 4.3 or later.", file=sys.stderr)
        return 1
    with tempfile.TemporaryDirectory(prefix="rtensor-") as folder:
        profile = Path(folder, "profile.R")
        profile.write_text(_PROFILE, "utf-8")
        variables = {
            "R_PROFILE_USER": str(profile),
            "RTENSOR_USER_PROFILE": os.environ.get("R_PROFILE_USER", ""),
            "RTENSOR_PYTHON": sys.executable,
        }
        script = os.path.join(os.curdir, path) if path.startswith("-") else path
        return run_child([rscript, script, *args], {**os.environ, **variables})
