"""What a function costs, in counts that a busy machine does not change."""

import sys
import tracemalloc


def python_calls(function):
    calls = []
    sys.setprofile(lambda frame, event, argument: calls.append(event == "call"))
    try:
        function()
    finally:
        sys.setprofile(None)
    return sum(calls)


def peak_bytes(function):
    tracemalloc.start()
    try:
        function()
        return tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
