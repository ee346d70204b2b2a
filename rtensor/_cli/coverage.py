"""How many of TensorFlow 1.15's public names rtensor has, and why it lacks the others."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Iterable
from pathlib import Path

from rtensor._dropin import public

#: Each line is a namespace and some of its names. `tests/python/reference/record_names.py` writes it.
_RECORDED = Path(__file__).with_name("tensorflow_names.txt")
#: What the count leaves out.
_APART = re.compile(r"tf\.(estimator\.tpu|tpu|xla|lite|profiler|distribute|raw_ops)\.")
_HIGH_LEVEL = ("tf.keras.", "tf.estimator.")

_METHOD = """\
## Coverage

A name is a public attribute, other than a module, of a namespace of TensorFlow 1.15.5. Each path counts once, so
`tf.exp` and `tf.math.exp` are two. The count leaves out TPUs, XLA, Lite, the profiler and distribution strategies;
`tf.contrib`; and `tf.raw_ops`, `tf.compat.v1` and `tf.compat.v2`, which spell the API again. A class may lack
[some members](arguments.md#missing-members).
"""

#: For each reason, the missing names that it explains, as a pattern for the path after `tf.`. The first match counts.
REASONS = {
    "They load or describe TensorFlow's C++ build.": r"""
        sysconfig\..* | (version\.)?COMPILER_VERSION | CXX11_ABI_FLAG | MONOLITHIC_BUILD | load_\w*library
        | user_ops\..* | test\.test_src_dir_path | resource_loader\..*""",
    "They switch between implementations, of which rtensor has one.": r"""
        \w*control_flow_v2\w* | \w+_v2_tensorshape | experimental\..* | layers\.experimental\..*
        | config\.experimental\.\w+_(device_policy|synchronous_execution) | train\.experimental\.\w+_graph_rewrite
        | config\.optimizer\..*""",
    "rtensor does not rewrite Python's source: use `tf.cond` and `tf.while_loop`.": r"autograph\..*",
    "No tensor has the dtype `bfloat16`.": r"to_bfloat16",
    "They compute in 8-bit integers, for mobile devices.": r"""
        nn\.quantized_\w+ | (quantization\.)?quantized_concat | train\.do_quantize_training_on_graphdef""",
    "They serve hand-written synchronous training, or remote eager calls. See [clusters](distributed.md).": r"""
        (sparse\.)?\w*ConditionalAccumulator\w* | config\.experimental_connect_\w+""",
    "A checkpoint holds variables only, not an iterator's place, a table's entries or Python's state.": r"""
        data\.experimental\.(CheckpointInputPipelineHook|make_saveable_from_iterator) | lookup\.experimental\..*""",
    "They report on the threads and buffers of TensorFlow's input pipelines.": r"""
        data\.experimental\.(Stats\w+|\w+_stats)""",
    "It needs data that rtensor does not depend on.": r"strings\.unicode_script",
    "They belong to TensorFlow 2's SavedModels of objects.": r"saved_model\.(load_v2|(experimental\.)?save)",
    "They are trees, k-means and dual coordinate ascent, which need solvers of their own.": r"""
        estimator\.(BoostedTrees\w+|experimental\.(KMeans|LinearSDCA)) | train\.sdca_\w+""",
    "Not written yet.": r"""
        \w+_session_(handle|tensor) | CriticalSection | LMDBReader | nondifferentiable_batch_function | wrap_function
        | config\.experimental_run_functions_eagerly | distributions\.ReparameterizationType
        | errors\.raise_exception_on_not_ok_status | io\.(en|de)code_proto
        | keras\.(estimator|experimental|mixed_precision)\..* | (nn|random)\.learned_unigram_candidate_sampler
        | random\.experimental\..* | summary\.(initialize|SummaryDescription|get_summary_description)
        | test\.(benchmark_config|StubOutForTesting|create_local_cluster) | train\.(Cluster|Job|Server)Def""",
}


def _counted_names() -> list[str]:
    rows = map(str.split, _RECORDED.read_text("utf-8").splitlines())
    return [path for namespace, *names in rows for name in names if not _APART.match(path := f"{namespace}.{name}")]


def _is_missing(path: str) -> bool:
    home, _, name = path.removeprefix("tf.").rpartition(".")
    module = public.namespace(home)
    return module is None or not hasattr(module, name)


def _reason(path: str) -> str:
    for reason, pattern in REASONS.items():
        if re.fullmatch(pattern, path.removeprefix("tf."), re.VERBOSE):
            return reason
    raise LookupError(f"rtensor lacks {path}, and {__name__}.REASONS does not say why.")


def _listed(paths: Iterable[str]) -> str:
    by_namespace = defaultdict(list)
    for path in paths:
        namespace, _, name = path.rpartition(".")
        by_namespace[namespace].append(f"`{name}`")
    return "<br>".join(
        f"{namespace.removeprefix('tf.')}: {' '.join(names)}" for namespace, names in by_namespace.items()
    )


def section() -> str:
    """The part of the manual's page that gives the shares, and the missing names by reason."""
    names = _counted_names()
    missing = dict.fromkeys(filter(_is_missing, names))
    groups = {
        "all": names,
        "without `tf.keras` and `tf.estimator`": [path for path in names if not path.startswith(_HIGH_LEVEL)],
        **{f"`{prefix[:-1]}`": [path for path in names if path.startswith(prefix)] for prefix in _HIGH_LEVEL},
    }
    counts = {label: (len(paths), sum(path not in missing for path in paths)) for label, paths in groups.items()}
    reasons = {path: _reason(path) for path in missing}
    explained = {reason: [path for path in missing if reasons[path] == reason] for reason in REASONS}
    return "\n".join([
        _METHOD,
        "| names | TensorFlow 1.15 | rtensor | share |\n|---|---|---|---|",
        *(f"| {label} | {total} | {ours} | {ours / total:.1%} |" for label, (total, ours) in counts.items()),
        "\n| why they are missing | names |\n|---|---|",
        *(f"| {reason} | {_listed(paths)} |" for reason, paths in explained.items() if paths),
    ])  # fmt: skip
