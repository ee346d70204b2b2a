"""Lucid finds the image that excites a channel of a frozen network."""

import numpy as np
import tensorflow as tf
from lucid.modelzoo.vision_base import Model
from lucid.optvis import param, render

pixels = tf.placeholder(tf.float32, [None, None, None, 3], "input")
tf.nn.relu(tf.nn.conv2d(pixels, np.float32([[[[1], [-1], [0.5]]]]), [1] * 4, "SAME"), "features")
tf.train.write_graph(tf.get_default_graph(), ".", "network.pb", as_text=False)


class Network(Model):
    model_path, input_name, image_value_range, image_shape = "network.pb", "input", (0, 1), (16, 16, 3)


np.random.seed(0)
network = Network()
network.load_graphdef()
image = render.render_vis(network, "features:0", lambda: param.image(16), None, [], [10], verbose=False)[0]
print(*image.mean((0, 1, 2)))
