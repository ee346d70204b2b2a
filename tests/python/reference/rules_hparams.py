"""Hyperparameters."""

from reference.harness import attempt


def hyperparameters(tf):
    values = tf.contrib.training.HParams(rate=0.1, sizes=[1], name="a", deep=False, count=2)
    values.parse("rate=1,sizes=[3, 4],name=two words,deep=true").parse_json('{"count": 5}')
    mistakes = [attempt(values.parse, text) for text in ("count=1.5", "other=1", "rate=[1]", "count=1,count=2", "=")]
    mistakes += [attempt(values.set_hparam, *pair) for pair in (("count", "3"), ("deep", 1), ("sizes", 1))]
    return values.values(), str(values), values.to_json(sort_keys=True), values.get("other", 7), mistakes
