"""Mesh TensorFlow splits a batch over two slices, and differentiates a layer."""

import mesh_tensorflow as mtf
import numpy as np
import tensorflow as tf

graph = mtf.Graph()
mesh = mtf.Mesh(graph, "mesh")
x = mtf.import_tf_tensor(mesh, tf.constant(np.arange(8, dtype="f").reshape(4, 2)), "batch:4,input:2")
y = mtf.layers.dense(x, mtf.Dimension("output", 3), kernel_initializer=tf.constant_initializer(0.1), name="dense")
loss = mtf.reduce_mean(mtf.tanh(y))
(gradient,) = mtf.gradients([loss], [graph.trainable_variables[0].outputs[0]])
lowering = mtf.Lowering(graph, {mesh: mtf.placement_mesh_impl.PlacementMeshImpl("all:2", "batch:all", ["", ""])})
results = [lowering.export_to_tf_tensor(loss), lowering.export_to_tf_tensor(gradient)[0, 0]]
with tf.Session() as session:
    session.run(tf.global_variables_initializer())
    session.run(lowering.copy_masters_to_slices())
    print(*session.run(results))
