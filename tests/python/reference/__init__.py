"""Tables that run on both TensorFlow 1.15 and rtensor, and what TensorFlow gave for them.

`ops_*.py` each hold `CASES`, rows of an expression and its operands. `rules_*.py` hold functions of `tf` that return
what they saw. `record.py` writes TensorFlow's answers to `recorded/`, so that the tests need no TensorFlow.
Everything here must run on Python 3.7.
"""
