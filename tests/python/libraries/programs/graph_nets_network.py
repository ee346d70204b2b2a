"""Graph Nets passes messages over a small graph, with Sonnet's networks."""

import graph_nets as gn
import numpy as np
import sonnet as snt
from fixed_weights import session_with_fixed_weights

features = {"globals": np.float32([1, 2]), "nodes": np.eye(3, dtype="f"), "edges": np.float32([[1], [2], [3]])}
graphs = gn.utils_tf.data_dicts_to_graphs_tuple([dict(features, senders=[0, 1, 2], receivers=[1, 2, 1])] * 2)
result = gn.modules.GraphNetwork(*[lambda: snt.nets.MLP([4, 2])] * 3)(graphs)
with session_with_fixed_weights() as session:
    print(*session.run(result.globals)[0], *session.run(result.nodes)[1])
