"""What an editor knows of `tf` from the source, without running anything. `make installs` asks mypy and pyright too."""

import shutil

import jedi
import pytest

from support.rscript import ROOT


@pytest.fixture(scope="module")
def editor(tmp_path_factory):
    folder = tmp_path_factory.mktemp("editor")
    shutil.copytree(ROOT / "rtensor", folder / "rtensor")
    project = jedi.Project(folder, sys_path=[str(folder)], smart_sys_path=False)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(jedi.settings, "cache_directory", str(folder / "cache"))
        yield lambda code: jedi.Script(
            f"import rtensor as tf\n{code}", project=project, environment=jedi.InterpreterEnvironment()
        )


def test_an_editor_completes_names_with_their_signatures_and_docstrings(editor):
    """One test, so that parallel workers do not each parse the source."""
    for path, parameter in {
        "tf.nn.relu": "features",
        "tf.layers.Dense": "kernel_initializer",
        "tf.linalg.inv": "adjoint",
        "tf.train.AdamOptimizer": "beta2",
        "tf.train.Saver": "max_to_keep",
        "tf.contrib.layers.fully_connected": "num_outputs",
        "tf.compat.v1.decode_csv": "record_defaults",
    }.items():
        assert path.rpartition(".")[2] in [found.name for found in editor(path[:-1]).complete()], path
        [signature] = editor(f"{path}(").get_signatures()
        assert parameter in [each.name for each in signature.params], path
        assert signature.docstring(raw=True), path
