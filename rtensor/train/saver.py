"""`Saver`: saving and restoring variables."""

from __future__ import annotations

import os
import shutil
from collections.abc import Callable, Iterable
from typing import Any

from rtensor._engine.core import errors
from rtensor._engine.core.context import executing_eagerly
from rtensor._engine.core.eager import EagerValue
from rtensor._engine.core.errors import reject_unsupported
from rtensor._engine.core.graph import Graph
from rtensor._engine.core.scopes import name_scope
from rtensor._engine.core.tensor import Tensor, TensorLike
from rtensor._engine.core.values import as_int
from rtensor._engine.ops.constants import placeholder_with_default
from rtensor._engine.runtime.session import Session
from rtensor._engine.variables.sets import global_variables
from rtensor._formats import durable
from rtensor._formats.checkpoints.bundle import SaverDef
from rtensor._formats.graphs import exporter, loading, meta_graphs
from rtensor._formats.graphs.stored_collections import in_scope, without_scope
from rtensor._formats.paths import local_path
from rtensor._formats.protos.model_messages import MetaGraphDef
from rtensor.train import checkpoint_ops, checkpoints
from rtensor.train.checkpoint_ops import Named, by_name, log
from rtensor.train.checkpoints import AnyPath
from rtensor.train.overlapping_saves import saving
from rtensor.train.retention import Retention


class Saver(Retention):
    """Saves variables to TensorFlow's checkpoint files, and restores them.

    `var_list` is a list of variables, or a dictionary that gives them their names in the file; by default, all global
    variables. The last `max_to_keep` checkpoints are kept, and one more for each `keep_checkpoint_every_n_hours`.

    In eager mode `var_list` is required, and `save` and `restore` take `None` for the session.
    """

    def __init__(
        self,
        var_list: Any = None,
        reshape: bool = False,
        sharded: bool = False,
        max_to_keep: int | None = 5,
        keep_checkpoint_every_n_hours: float = 10000.0,
        name: str | None = None,
        restore_sequentially: bool = False,
        saver_def: Any = None,
        builder: Any = None,
        defer_build: bool = False,
        allow_empty: bool = False,
        write_version: int = 2,
        pad_step_number: bool = False,
        save_relative_paths: bool = False,
        filename: AnyPath | None = None,
    ) -> None:
        reject_unsupported("tf.train.Saver", builder=builder)
        if not isinstance(saver_def, SaverDef | None):
            raise ValueError(f"saver_def must be a tf.train.SaverDef, not {saver_def!r}.")
        if saver_def is None and write_version != SaverDef.V2 and (sharded or write_version != SaverDef.V1):
            raise NotImplementedError("rtensor writes V2 checkpoints, and V1 in one shard. Leave out `write_version`.")
        if defer_build and var_list:
            raise ValueError("If `var_list` is provided then build cannot be deferred.")
        self._settings = SaverDef(
            max_to_keep=as_int(max_to_keep or 0),
            sharded=bool(sharded),
            keep_checkpoint_every_n_hours=keep_checkpoint_every_n_hours,
            version=write_version,
        )
        if self._settings.max_to_keep < 0:
            raise ValueError(f"max_to_keep cannot be {max_to_keep}. To keep all checkpoints, pass None.")
        self.saver_def: Any = saver_def
        self._var_list, self._reshape, self._allow_empty = var_list, reshape, allow_empty
        self._name, self._filename = name, local_path(filename or "model")
        self._pad_step_number, self._write_version = pad_step_number, write_version
        super().__init__(save_relative_paths)
        self._is_built = False
        self._has_stored_ops = saver_def is not None
        #: The graph of the last .meta file, its number of ops then, and those ops as that file has them.
        self._last_graph: tuple[Graph, int, bytes] | None = None
        #: In eager mode there are no ops to run later, so the saver holds the variables themselves.
        self._eager_variables: Named = {}
        if executing_eagerly():
            if var_list is None:
                raise RuntimeError("When eager execution is enabled, `var_list` must list the variables to save.")
            self._eager_variables = self._variables()
            self.saver_def, self._is_built = self._settings if self._eager_variables else None, True
        elif not defer_build:
            self.build()

    def _variables(self) -> Named:
        self._var_list = global_variables() if self._var_list is None else self._var_list  # scripts read it
        variables = by_name(self._var_list)
        if not variables and not self._allow_empty:
            raise ValueError("No variables to save. Make the Saver after the variables.")
        return variables

    def build(self) -> None:
        """Add the ops that save and restore. The constructor does this, unless it is told to `defer_build`."""
        if executing_eagerly():
            raise RuntimeError("Use save and restore instead of build in eager mode.")
        if self._is_built:
            return
        if self.saver_def is not None:
            self.saver_def = _renamed(self.saver_def, lambda name: in_scope(name, self._name))
        elif variables := self._variables():
            self.saver_def = self._add_ops(variables)
        self._is_built = True

    def _add_ops(self, variables: Named) -> Any:
        is_sharded = self._settings.sharded
        save = checkpoint_ops.save_sharded if is_sharded else self._save_whole
        restore = checkpoint_ops.restore_sharded if is_sharded else checkpoint_ops.restore
        with name_scope(self._name, "save", variables.values()):
            prefix = placeholder_with_default(placeholder_with_default(self._filename, (), "filename"), (), "Const")
            saver_def = SaverDef(
                filename_tensor_name=prefix.name,
                save_tensor_name=save(prefix, variables).name,
                restore_op_name=restore(prefix, variables, self._reshape).name,
            )
        saver_def.MergeFrom(self._settings)
        return saver_def

    def _save_whole(self, prefix: Any, variables: Named) -> Tensor:
        return checkpoint_ops.save(prefix, variables, is_v1=self._settings.version == SaverDef.V1)

    def as_saver_def(self) -> Any:
        """The names of this saver's ops, and its settings."""
        return self.saver_def

    def to_proto(self, export_scope: str | None = None) -> Any:
        """`saver_def` as it is within `export_scope`, or `None` if the saver is outside that."""
        if not export_scope:
            return self.saver_def
        is_inside = self.saver_def.restore_op_name.startswith(f"{export_scope}/")
        return _renamed(self.saver_def, lambda name: without_scope(name, export_scope)) if is_inside else None

    @staticmethod
    def from_proto(saver_def: Any, import_scope: str | None = None) -> Saver:
        """A saver for ops that are in the graph already."""
        return Saver(saver_def=saver_def, name=import_scope)

    def export_meta_graph(
        self,
        filename: AnyPath | None = None,
        collection_list: Iterable[str] | None = None,
        as_text: bool = False,
        export_scope: str | None = None,
        clear_devices: bool = False,
        clear_extraneous_savers: bool = False,
        strip_default_attrs: bool = False,
        save_debug_info: bool = False,
    ) -> Any:
        """`tf.train.export_meta_graph` of the default graph, with this as its saver."""
        from rtensor.train.meta_graphs import export_meta_graph  # it makes savers, so it imports this module

        return export_meta_graph(
            filename, None, None, self.to_proto(export_scope), collection_list, as_text, None, export_scope,
            clear_devices, clear_extraneous_savers, strip_default_attrs, save_debug_info,
        )  # fmt: skip

    def save(
        self,
        sess: Any,
        save_path: AnyPath,
        global_step: Any = None,
        latest_filename: AnyPath | None = None,
        meta_graph_suffix: str = "meta",
        write_meta_graph: bool = True,
        write_state: bool = True,
        strip_default_attrs: bool = False,
        save_debug_info: bool = False,
    ) -> str | None:
        """Write a checkpoint and return its prefix: `save_path`, with "-" and `global_step` after it if that is given.

        With `write_meta_graph`, the session's graph goes beside it, for `import_meta_graph`.
        """
        reject_unsupported("Saver.save", save_debug_info=save_debug_info)
        self._check_ready(sess)
        prefix = local_path(save_path)
        if global_step is not None:
            prefix += f"-{_step_number(sess, global_step):0{8 if self._pad_step_number else 1}}"
        folder = os.path.dirname(prefix)
        if latest_filename and os.path.dirname(latest_filename):
            raise ValueError(f"'latest_filename' must not contain path components, as {latest_filename!r} does.")
        if checkpoints.state_path(folder, latest_filename) == os.path.join(folder, os.path.basename(prefix)):
            raise ValueError(f"'latest_filename' collides with 'save_path': {prefix} is the name of the state file.")
        if self.saver_def is None:  # there are no variables
            if write_meta_graph and not executing_eagerly():
                self._write_meta_graph(sess.graph, f"{prefix}.{meta_graph_suffix}", strip_default_attrs)
            return None
        refusal = None
        with saving(prefix, latest_filename) as save:
            self._write(sess, prefix)
            if write_meta_graph and not self._eager_variables:
                refusal = self._write_meta_graph(sess.graph, f"{prefix}.{meta_graph_suffix}", strip_default_attrs)
            if write_state:
                self._record(save, latest_filename, meta_graph_suffix)
        if refusal:
            raise ValueError(f"{prefix} is saved, but not its graph. {refusal} Or pass write_meta_graph=False.")
        return prefix

    def restore(self, sess: Any, save_path: AnyPath | None) -> None:
        """Give the variables their saved values; they need not be initialised. If this fails, none has changed."""
        self._check_ready(sess)
        if self.saver_def is None:
            return
        if save_path is None:
            raise ValueError("Can't load save_path when it is None. Did latest_checkpoint find no checkpoint?")
        prefix = local_path(save_path)
        if not checkpoints.checkpoint_exists(prefix):
            raise ValueError(f"The passed save_path is not a valid checkpoint: {prefix}")
        log.info("Restoring parameters from %s", prefix)
        feed = {self.saver_def.filename_tensor_name: prefix}
        try:
            if self._eager_variables:
                checkpoint_ops.restore_eagerly(prefix, self._eager_variables, self._reshape)
            elif self._has_stored_ops:
                loading.run(sess, self.saver_def.restore_op_name, feed, prefix)
            else:
                sess.run(self.saver_def.restore_op_name, feed)
        except errors.OpError as error:
            error.message = _restore_failure(error, prefix)
            raise

    def _check_ready(self, sess: Any) -> None:
        if not self._is_built:
            raise RuntimeError("`build()` should be called before save or restore if defer_build==True.")
        if not (self._eager_variables or self.saver_def is None or isinstance(sess, Session)):
            raise TypeError(f"'sess' must be a Session, not {sess!r}.")

    def _write(self, sess: Any, prefix: str) -> None:
        shard_folder = checkpoint_ops.new_shard_folder()
        try:
            if self._eager_variables:
                self._save_whole(prefix, self._eager_variables)
            else:
                fed = sess.graph.get_tensor_by_name(self.saver_def.filename_tensor_name)
                sess.run(self.saver_def.save_tensor_name, {fed: prefix} | checkpoint_ops.shard_feed(fed, shard_folder))
        except errors.OpError as error:
            is_about_path = error.op is None and isinstance(
                error, errors.FailedPreconditionError | errors.NotFoundError
            )
            if is_about_path and not os.path.isdir(os.path.dirname(prefix) or os.curdir):
                raise ValueError(f"Parent directory of {prefix} doesn't exist, can't save.") from error
            raise
        finally:
            shutil.rmtree(prefix + shard_folder, ignore_errors=True)

    def _write_meta_graph(self, graph: Graph, path: str, strip_default_attrs: bool) -> str | None:
        """Write the file, or say why none can hold the graph.

        Serialized messages merge when they are joined, so the ops need converting only if the graph has grown.
        """
        if type(self).export_meta_graph is not Saver.export_meta_graph:
            with graph.as_default():
                self.export_meta_graph(path, strip_default_attrs=strip_default_attrs, save_debug_info=False)
            return None
        if self._last_graph is None or self._last_graph[:2] != (graph, graph.version):
            try:
                ops = MetaGraphDef(graph_def=exporter.graph_def(graph, add_shapes=True))
            except (TypeError, ValueError) as error:
                durable.remove(path)  # that of an earlier save would pass for this one's
                return str(error)
            self._last_graph = graph, graph.version, ops.SerializeToString(deterministic=True)
        rest = meta_graphs.without_graph(graph, self.saver_def).SerializeToString(deterministic=True)
        durable.write(path, rest, self._last_graph[2])
        return None


def _step_number(sess: Any, step: Any) -> int:
    if not isinstance(step, TensorLike | str):
        return as_int(step)
    return int(step if isinstance(step, EagerValue) else sess.run(step))


def _renamed(saver_def: Any, rename: Callable[[str], str]) -> Any:
    """A copy with other names for its ops."""
    copy = SaverDef.FromString(saver_def.SerializeToString())
    for field in ("filename_tensor_name", "save_tensor_name", "restore_op_name"):
        if not getattr(copy, field):
            raise ValueError(f"saver_def must specify the {field}.")
        setattr(copy, field, rename(getattr(copy, field)))
    return copy


def _restore_failure(error: errors.OpError, prefix: str) -> str:
    """An Assign's own message does not say which variable it serves."""
    is_assignment = error.op is not None and error.op.type == "Assign"
    subject = error.op.inputs[0].op.name if is_assignment else "the variables"
    return f"Cannot restore {subject} from {prefix}, so no variable was changed.\n{error.message}"
