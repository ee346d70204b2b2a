"""The Python that R starts, and its advice when that lacks something. .ci/first-use does this with real wheels."""

import json
import os
import sys
import venv

import pytest

from rtensor._rbridge.requirements import shortfall
from support.rscript import printed, rscript

COMPUTE = "library(rtensor); cat(tf$Session()$run(tf$constant(6) * 7))"

#: Stands in for uv, so that nothing is downloaded. The environment that it makes is the tests' own, if it may make one.
UV = """#!/bin/sh
case "$1" in
  --version) echo "uv 0.9.0" ;;
  python) echo '{pythons}' ;;
  tool) for last; do :; done; [ -n "$MANAGED" ] && printf %s "$MANAGED" >"$last" ;;
esac
"""


def in_a_project(folder, code, **variables):
    """Run R in a folder with an empty .venv, with a home of its own, and with no Python chosen."""
    venv.create(folder / ".venv", symlinks=True)
    python = {"version": "3.11.0", "version_parts": {"major": 3, "minor": 11, "patch": 0}, "path": sys.executable}
    python |= {"symlink": None, "url": None, "variant": "default", "implementation": "cpython"}
    (uv := folder / "uv").write_text(UV.format(pythons=json.dumps([python])))
    uv.chmod(0o755)
    variables |= {"HOME": str(folder), "RETICULATE_UV": str(uv), "PATH": f"{folder}{os.pathsep}{os.environ['PATH']}"}
    return rscript(f"Sys.unsetenv(c('RETICULATE_PYTHON', 'VIRTUAL_ENV')); {code}", folder, **variables)


def test_an_unfit_environment_that_nobody_chose_is_passed_over(tmp_path):
    process = in_a_project(tmp_path, COMPUTE, MANAGED=os.environ.get("RETICULATE_PYTHON", sys.executable))
    assert printed(process) == ["42"]
    assert ".venv/bin/python lacks numpy>=2.0, " in process.stderr


def test_without_a_download_the_error_has_the_line_that_mends_the_environment(tmp_path):
    process = in_a_project(tmp_path, COMPUTE, MANAGED="")
    [line] = [line for line in process.stderr.splitlines() if line.startswith("system2(")]
    assert process.returncode == 1
    assert f'"pip", "install", "--python", "{tmp_path}/.venv/bin/python", "numpy>=2.0", ' in line


def test_a_missing_python_is_explained(tmp_path):
    process = rscript(COMPUTE, tmp_path, RETICULATE_PYTHON=str(tmp_path / "python"))
    assert process.returncode == 1
    assert "does not exist" in process.stderr
    assert '\nSys.setenv(RETICULATE_PYTHON = "managed")\n' in process.stderr


@pytest.mark.parametrize(
    ("installed", "bound", "is_met"),
    [("2.0", "2.0.0", True), ("10.1", "9.2", True), ("2.1rc1", "2.1", True), ("1.26.4", "2.0", False)],
)
def test_versions_are_compared_as_numbers(installed, bound, is_met, tmp_path, monkeypatch):
    (folder := tmp_path / f"sample-{installed}.dist-info").mkdir()
    (folder / "METADATA").write_text(f"Name: sample\nVersion: {installed}\n")
    monkeypatch.syspath_prepend(tmp_path)
    found = shortfall(["numpy>=2.0", f"sample>={bound}", "sample<11; os_name == 'nt'"])
    assert found[:1] == ([] if is_met else [f"sample>={bound}"])
    assert is_met or found[1].endswith(f""""sample>={bound}", "sample<11; os_name == 'nt'")))""")
