"""The R package as it is released: cloned, built with its vignettes, checked, and installed into an empty library."""

import html
import re
import shutil
import tarfile

import pytest

from support.rscript import FIVE_LINES, ROOT, launch, printed, rscript

#: What each vignette prints, in order, among other things.
OUTPUTS = {
    "basic-operations": FIVE_LINES,
    "training": [
        '"Loss at the start: 1.0986"', '"Summaries logged: 20"', '"Accuracy: 0.98"', '"Accuracy from iris-320: 0.98"',
        '"setosa" "versicolor" "virginica"',
    ],
    "maximum-likelihood": [
        "(Intercept) 3.6920 0.0454", "tensionH -0.5185 0.0640", "[1] TRUE", "[1] TRUE", "54.6 80.1", "share 0.36 0.03",
        "Log-likelihood: 347.13", "1470 15100", "Cannot trace", "[1] 0",
    ],
    "old-scripts": [
        '"0.239037" "0.920400"', "[1] 1.7 1.3", "[1] TRUE", '"no need to decode"', '"ValueError"', '"ValueError"',
        '"TypeError"', "[1] 10", "[1] 20", "[1] TRUE",
    ],
}  # fmt: skip


def test_the_package_is_fit_to_release(tmp_path):
    """One test, so that parallel workers do not each build the package.

    Of its three installs, only that of `R CMD build` compiles the R code, which is slow.
    """
    clone = cloned(tmp_path)
    library = tmp_path / "library"
    library.mkdir()
    printed(launch(["R", "CMD", "INSTALL", "--no-byte-compile", f"--library={library}", clone], tmp_path))
    code = f"""library(rtensor, lib.loc = "library")
        source(knitr::purl("{clone.name}/vignettes/basic-operations.Rmd", quiet = TRUE), print.eval = TRUE)
        cat(startsWith(tf$`__file__`, normalizePath("library")), "numpy>=2.0" %in% reticulate::py_require()$packages)"""
    lines = printed(rscript(code, tmp_path, PYTHONPATH=""))
    assert [line for line in lines if line in FIVE_LINES] == FIVE_LINES
    assert lines[-1] == "TRUE TRUE"

    variables = offline(tmp_path)
    printed(launch(["R", "CMD", "build", clone], tmp_path, **variables))
    [tarball] = tmp_path.glob("rtensor_*.tar.gz")
    for name, expected in OUTPUTS.items():
        assert re.search(".*".join(map(re.escape, expected)), text := output_of(tarball, name)), text

    options = ["--no-manual", "--no-vignettes", "--install-args=--no-byte-compile"]
    report = printed(launch(["R", "CMD", "check", *options, tarball], tmp_path, **variables))
    assert not re.search("WARNING|ERROR", "\n".join(report)), report
    assert any(line.startswith("* checking examples") for line in report)


@pytest.mark.parametrize("name", re.findall(r'^export\("?([^")]+)', (ROOT / "NAMESPACE").read_text(), re.MULTILINE))
def test_every_export_is_used_in_an_example(name):
    examples = [page.read_text().partition("\\examples{")[2].replace("\\%", "%") for page in ROOT.glob("man/*.Rd")]
    assert any(name in example for example in examples)


def cloned(folder):
    origin = shutil.copytree(ROOT, folder / "origin", ignore=shutil.ignore_patterns(".env", ".git", ".*cache", "tests"))
    identity = ["-c", "user.name=test", "-c", "user.email=test@example.org", "-c", "commit.gpgsign=false"]
    for command in (["init"], ["add", "."], ["commit", "-m", "test"], ["clone", origin.as_uri(), folder / "clone"]):
        printed(launch(["git", *identity, *command], origin))
    return folder / "clone"


def offline(folder):
    """The variables under which R asks no repository: all that it knows are one empty folder."""
    index = folder / "repository" / "src" / "contrib" / "PACKAGES"
    index.parent.mkdir(parents=True)
    index.touch()
    address = (folder / "repository").as_uri()
    repositories = ", ".join(f'{name} = "{address}"' for name in ("CRAN", "BioCsoft", "BioCann", "BioCexp"))
    (folder / "profile.R").write_text(f"options(repos = c({repositories}))\n")
    switches = dict.fromkeys(
        ["_R_CHECK_CRAN_INCOMING_", "_R_CHECK_CRAN_INCOMING_REMOTE_", "_R_CHECK_SYSTEM_CLOCK_"], "0"
    )
    return {"R_PROFILE_USER": str(folder / "profile.R"), "_R_CHECK_XREFS_REPOSITORIES_": address, **switches}


def output_of(tarball, vignette):
    """The lines that the vignette's code printed, as one."""
    with tarfile.open(tarball) as archive:
        page = archive.extractfile(f"rtensor/inst/doc/{vignette}.html").read().decode()
    text = html.unescape(re.sub("<[^>]*>", "", page))
    return " ".join(" ".join(re.findall("^#> (.*)", text, re.MULTILINE)).split())
