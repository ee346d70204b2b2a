"""The examples of the README and the manual run and print what they say, and every link leads somewhere."""

import re
import sys

import numpy as np
import pytest

import rtensor as tf
from rtensor import caffe
from support.rscript import ROOT, launch, printed, rscript

PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]

_MODEL = """
x = tf.placeholder(tf.float32, [None, 2], "x")
w = tf.Variable([[1.0], [2.0]])
logits = tf.matmul(x, w, name="logits")
loss = tf.reduce_sum(logits**2)
feed = {x: [[1, 2]]}
"""
_TRAINED = f"""{_MODEL}
train = tf.train.AdamOptimizer().minimize(loss)
session = tf.Session()
session.run(tf.global_variables_initializer())
"""
#: What each page's examples take for granted.
SETTINGS = {
    "README.md": "",
    "docs/checkpoints.md": _MODEL,
    "docs/control-flow.md": "",
    "docs/distributions.md": "",
    "docs/eager.md": "",
    "docs/gpu.md": "",
    "docs/input.md": "",
    "docs/keras.md": "",
    "docs/ragged.md": "",
    "docs/random.md": "",
    "docs/tensorboard.md": _TRAINED,
    "docs/training.md": _MODEL,
    "docs/models.md": f"""{_TRAINED}
tf.train.Saver().save(session, "run/model", 100)
tf.reset_default_graph()
session, other_session = tf.Session(), tf.Session(graph=tf.Graph())
feed, images = {{"x:0": [[1, 2]]}}, tf.zeros([1, 2])
x = tf.zeros([1, 2])
""",
}


def blocks(page, language):
    found = re.findall(rf"^```{language}\n(.*?)^```", (ROOT / page).read_text("utf-8"), re.MULTILINE | re.DOTALL)
    assert found, f"{page} has no example in {language}."
    return found


@pytest.fixture(autouse=True)
def in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.mark.parametrize("page", SETTINGS)
def test_python_examples_print_their_comments(page, request, capsys):
    code = "\n".join(blocks(page, "python"))
    if "enable_eager_execution" in code:
        request.getfixturevalue("eager")  # which turns it off again
    names = {"tf": tf}
    exec(SETTINGS[page] + code, names)
    if "writer" in names:
        names["writer"].close()
    assert capsys.readouterr().out.splitlines() == re.findall(r"print\(.*\)  # (.*)", code)


def test_the_example_of_a_caffe_layer():
    [code] = [block for block in blocks("docs/caffe.md", "python") if "ReLULayer" in block]
    exec(code, names := {"caffe": caffe})
    np.testing.assert_allclose(names["bottom"].diff, np.where(names["bottom"].data > 0, 1, 0.1))


def test_r_examples_print_their_comments(tmp_path):
    code = "\n".join([*blocks("README.md", "r"), blocks("docs/r.md", "r")[0], *blocks("docs/keras.md", "r")])
    assert printed(rscript(code, tmp_path)) == re.findall("^#> (.*)", code, re.MULTILINE)


#: Names that the manual gives as missing, and what only looks like a name.
NO_PROMISE = re.compile(r"caffe\.(draw|md|INFO)|tf[.$]name|tensorflow\.extract.*|rtensor\._.*|.*_")


def test_every_name_that_is_shown_exists(tmp_path):
    text = "".join(page.read_text("utf-8") for page in [*PAGES, *ROOT.glob("vignettes/*.Rmd")])
    found = set(re.findall(r"(?<![\w./$-])(?:tf|rtensor|tensorflow|caffe)(?:[.$]\w+)+", text))
    paths = sorted(name.replace("$", ".") for name in found if not NO_PROMISE.fullmatch(name))
    assert len(paths) > 100
    imports = "import tensorflow, tensorflow as tf, rtensor; from rtensor import caffe"
    (tmp_path / "names.py").write_text("\n".join([imports, *paths]))
    assert printed(launch([sys.executable, "-m", "rtensor", "check", "names.py"], tmp_path)) == [
        "names.py: nothing is missing"
    ]


def prose(page):
    return re.sub(r"^```.*?^```|`[^`\n]*\]\([^`\n]*`", "", page.read_text("utf-8"), flags=re.MULTILINE | re.DOTALL)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for path, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", prose(page)):
        target = page.parent / path if path else page
        assert target.exists(), path
        if anchor:
            headings = re.findall("^#+ (.*)", prose(target), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings], path
