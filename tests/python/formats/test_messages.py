"""The declared messages and the checksum, against TensorBoard's copies of TensorFlow's."""

import time
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from google.protobuf import text_format
from tensorboard.compat.proto import event_pb2, graph_pb2
from tensorboard.compat.tensorflow_stub import pywrap_tensorflow

import rtensor as tf
from rtensor._formats import checksums
from rtensor._formats.protos import messages
from rtensor._formats.protos.schema import declare, enum, message


def layout(field):
    kind = field.message_type or field.enum_type
    oneof = field.containing_oneof
    return field.number, field.type, field.is_repeated, field.is_packed, kind and kind.name, oneof and oneof.name


def test_fields_are_those_of_tensorboard():
    pending = [(messages.Event.DESCRIPTOR, event_pb2.Event.DESCRIPTOR)]
    pending.append((messages.GraphDef.DESCRIPTOR, graph_pb2.GraphDef.DESCRIPTOR))
    seen = set()
    while pending:
        ours, theirs = pending.pop()
        seen.add(ours)
        for field in ours.fields:
            original = theirs.fields_by_name[field.name]
            assert layout(field) == layout(original), field.full_name
            for value in field.enum_type.values if field.enum_type else ():
                assert value.number == original.enum_type.values_by_name[value.name].number
            if field.message_type and field.message_type not in seen:
                pending.append((field.message_type, original.message_type))
    assert messages.TensorShapeProto.Dim.DESCRIPTOR in seen


def test_proto2_fields_have_defaults_and_reach_earlier_declarations():
    declare(enum("Phase", TRAIN=0, TEST=1), package="example", syntax="proto2")
    layer = message(
        "Layer",
        "optional Phase phase = 1 [default = TEST]",
        'optional string kind = 2 [default = "constant"]',
        "optional float rate = 3 [default = 0.5]",
        "repeated int32 dim = 4 [packed = true]",
    )
    parsed = text_format.Parse("dim: 1 dim: 2", declare(layer, package="example", syntax="proto2").Layer())
    assert (parsed.phase, parsed.kind, parsed.rate, parsed.HasField("rate")) == (1, "constant", 0.5, False)
    assert parsed.SerializeToString() == b"\x22\x02\x01\x02"


def test_a_malformed_field_is_named():
    with pytest.raises(ValueError, match="'int32 dim', a field of Broken"):
        declare(message("Broken", "int32 dim"))


@pytest.mark.parametrize("data", [b"", b"123456789", memoryview(b"abc"), np.eye(3), np.array(1.5), np.zeros((0, 2))])
def test_masked_checksum(data):
    raw = data.tobytes() if isinstance(data, np.ndarray) else bytes(data)
    assert checksums.masked_crc32c(data) == pywrap_tensorflow.masked_crc32c(raw)


def test_a_checksum_continues():
    assert checksums.crc32c(b"6789", checksums.crc32c(b"12345")) == 0xE3069283


@pytest.mark.parametrize("dims", [None, [], [2, None, 0]])
def test_a_shape_is_read_back_from_its_message(dims):
    shape = tf.TensorShape(tf.TensorShape(dims).as_proto())
    assert (shape.as_list() if shape else None) == dims


def test_two_threads_declare_at_once():
    def declared(name):
        return declare(lambda file: time.sleep(0.01), message(name, "int32 n = 1"), package="threads")

    with ThreadPoolExecutor(2) as threads:
        first, second = threads.map(declared, ["First", "Second"])
    assert (first.First(n=1).n, second.Second(n=2).n) == (1, 2)
