"""Keras's optimisers and schedules."""

import numpy as np

from reference.harness import attempt
from reference.rules_optimizers import BATCHES, _loss, _model

#: Each class, with the arguments to try.
SETTINGS = {
    "SGD": [{}, {"lr": 0.1, "momentum": 0.8, "decay": 0.1}, {"momentum": 0.5, "nesterov": True, "clipnorm": 1.0}],
    "Adam": [{"learning_rate": 0.1}, {"lr": 0.5, "beta_2": 0.5, "amsgrad": True, "epsilon": 0.01, "clipvalue": 2.0}],
    "Adamax": [{"learning_rate": 0.1, "beta_2": 0.7}],
    "Nadam": [{"learning_rate": 0.1, "schedule_decay": 0.5}],
    "Adagrad": [{"learning_rate": 0.3, "epsilon": 0.1}],
    "Adadelta": [{"learning_rate": 1.0, "epsilon": 0.01}],
    "RMSprop": [
        {"learning_rate": 0.1, "epsilon": 0.1},
        {"learning_rate": 0.1, "centered": True},
        {"learning_rate": 0.1, "momentum": 0.5, "epsilon": 0.1},
        {"learning_rate": 0.1, "momentum": 0.5, "centered": True},
    ],
    "Ftrl": [
        {"learning_rate": 0.3, "l1_regularization_strength": 0.1, "l2_regularization_strength": 0.2},
        {"learning_rate": 0.3, "l2_shrinkage_regularization_strength": 0.1},
    ],
}


def _variables(tf, dtype="float32"):
    with tf.variable_scope("", use_resource=True):
        return [tf.keras.backend.variable(x.initial_value, dtype, x.op.name + "2") for x in _model(tf, dtype)]


def _five_steps(tf, make, dtype="float32"):
    with tf.Graph().as_default(), tf.Session().as_default():
        optimizer, variables, rows = make(), _variables(tf, dtype), tf.placeholder(tf.int32, [None])
        train = optimizer.get_updates(_loss(tf, *variables, rows, True), variables)
        session = tf.keras.backend.get_session()
        for batch in BATCHES:
            session.run(train, {rows: batch})
        state = [(x.name, value) for x, value in zip(optimizer.weights, optimizer.get_weights())]
        return session.run(variables), state, optimizer.get_slot_names(), optimizer.get_config()


def _rule(name):
    def rule(tf):
        kind = getattr(tf.keras.optimizers, name)
        return [_five_steps(tf, lambda options=options: kind(**options)) for options in SETTINGS[name]]

    return rule


globals().update({f"five_steps_of_{name.lower()}": _rule(name) for name in SETTINGS})


def adam_in_float64_on_a_schedule(tf):
    optimizers = tf.keras.optimizers
    return _five_steps(tf, lambda: optimizers.Adam(optimizers.schedules.ExponentialDecay(0.1, 2, 0.5)), "float64")


def schedules(tf):
    module = tf.keras.optimizers.schedules
    made = [
        module.ExponentialDecay(0.1, 3, 0.5, True),
        module.InverseTimeDecay(0.1, 2, 0.5),
        module.PolynomialDecay(0.1, 3, power=2.0, cycle=True),
        module.PiecewiseConstantDecay([1, 4], [1.0, 0.5, 0.1]),
    ]
    configs = [module.serialize(schedule) for schedule in made]
    return configs, tf.Session().run([[module.deserialize(config)(step) for step in (0, 4, 7)] for config in configs])


def hyperparameters_change_between_steps(tf):
    backend, optimizer = tf.keras.backend, tf.keras.optimizers.SGD(0.5)
    w = backend.variable([1.0, 2.0], constraint=lambda x: tf.maximum(x, 0.3))
    train, seen = optimizer.minimize(lambda: tf.reduce_sum(w), [w]), []
    for rate in 0.5, 0.25, 0.125:
        optimizer.lr = rate
        backend.get_session().run(train)
        seen.append(backend.batch_get_value([w, optimizer.learning_rate, optimizer.iterations]))
    return seen, optimizer.lr.name, hasattr(optimizer, "clipnorm")


def a_subclass(tf):
    class Signs(tf.keras.optimizers.Optimizer):
        def __init__(self):
            super().__init__("Signs", decay=0.5)
            self._set_hyper("learning_rate", 0.1)
            self._set_hyper("decay", self._initial_decay)

        def _create_slots(self, var_list):
            for var in var_list:
                self.add_slot(var, "count", "ones")

        def _resource_apply_dense(self, grad, var):
            count = self.get_slot(var, "count").assign_add(tf.ones_like(var))
            return var.assign_sub(self._decayed_lr(var.dtype.base_dtype) * tf.sign(grad) * count)

        def _resource_apply_sparse(self, grad, var, indices, apply_state):
            rate = apply_state[var.device, var.dtype.base_dtype]["lr_t"]
            return self._resource_scatter_add(var, indices, -rate * tf.sign(grad))

        def get_config(self):
            return dict(super().get_config(), rate=self._serialize_hyperparameter("learning_rate"))

    return _five_steps(tf, Signs)


def lookups_and_mistakes(tf):
    optimizers, w = tf.keras.optimizers, tf.keras.backend.variable(1.0)
    old = {"class_name": "Adagrad", "config": {"lr": 0.5, "decay": 0.1, "epsilon": 1e-8}}
    return [
        [optimizers.serialize(optimizers.get(x)) for x in ("adam", "RMSprop", "nadam", "adagrad", old)],
        type(optimizers.get(tf.train.AdamOptimizer())).__name__,
        [attempt(optimizers.get, x) for x in ("absent", 3)],
        [attempt(optimizers.SGD, **x) for x in ({"momentum": 2}, {"clipnorm": -1}, {"rate": 1})],
        attempt(optimizers.SGD().get_updates, tf.constant(1.0), [w]),
        attempt(optimizers.SGD().apply_gradients, [(None, w)]),
        attempt(optimizers.SGD().set_weights, [np.zeros(2)]),
    ]
