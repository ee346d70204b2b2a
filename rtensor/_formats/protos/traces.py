"""TensorFlow's messages for timing a run, and the timeline that a browser draws from them."""

import json
from typing import Any

from rtensor._formats.protos.schema import declare, enum, message

_messages = declare(
    message(
        "RunOptions",
        enum("TraceLevel", NO_TRACE=0, SOFTWARE_TRACE=1, HARDWARE_TRACE=2, FULL_TRACE=3),
        "TraceLevel trace_level = 1",
        "int64 timeout_in_ms = 2",
        "int32 inter_op_thread_pool = 3",
        "bool output_partition_graphs = 5",
        "bool report_tensor_allocations_upon_oom = 7",
    ),
    message(
        "NodeExecStats",
        "string node_name = 1",
        "int64 all_start_micros = 2",
        "int64 op_start_rel_micros = 3",
        "int64 op_end_rel_micros = 4",
        "int64 all_end_rel_micros = 5",
        "string timeline_label = 8",
        "uint32 thread_id = 10",
        "int64 all_start_nanos = 13",
        "int64 op_start_rel_nanos = 14",
        "int64 op_end_rel_nanos = 15",
        "int64 all_end_rel_nanos = 16",
    ),
    message("DeviceStepStats", "string device = 1", "repeated NodeExecStats node_stats = 2"),
    message("StepStats", "repeated DeviceStepStats dev_stats = 1"),
    message("RunMetadata", "StepStats step_stats = 1"),
)
RunOptions = _messages.RunOptions
NodeExecStats = _messages.NodeExecStats
DeviceStepStats = _messages.DeviceStepStats
StepStats = _messages.StepStats
RunMetadata = _messages.RunMetadata


class Timeline:
    """The `step_stats` of a `RunMetadata`, for `chrome://tracing` or Perfetto."""

    def __init__(self, step_stats: Any, graph: Any = None) -> None:
        self._step_stats = step_stats

    def generate_chrome_trace_format(self, show_dataflow: bool = True, show_memory: bool = False) -> str:
        """The trace as JSON. It shows times only: a fused plan has no arrays between its ops to draw or to count."""
        events: list[dict[str, Any]] = []
        for number, device in enumerate(self._step_stats.dev_stats):
            events.append({"name": "process_name", "ph": "M", "pid": number, "args": {"name": device.device}})
            for node in device.node_stats:
                op = node.timeline_label.partition(" = ")[2].partition("(")[0]
                events.append({
                    "name": op, "cat": "Op", "ph": "X", "pid": number, "tid": node.thread_id,
                    "ts": node.all_start_micros, "dur": node.all_end_rel_micros,
                    "args": {"name": node.node_name, "op": op, "label": node.timeline_label},
                })  # fmt: skip
        return json.dumps({"traceEvents": events}, indent=1)
