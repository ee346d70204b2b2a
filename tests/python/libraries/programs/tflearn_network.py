"""TFLearn fits a network, saves it, and loads it."""

import numpy as np
import tflearn

tflearn.init_graph(seed=1)
net = tflearn.fully_connected(tflearn.input_data([None, 2]), 4, "tanh", weights_init="xavier")
net = tflearn.fully_connected(net, 2, "softmax", weights_init="xavier")
model = tflearn.DNN(tflearn.regression(net, optimizer="sgd", learning_rate=0.5), tensorboard_dir="log")
model.fit(np.eye(2), np.eye(2), n_epoch=5, shuffle=False)
model.save("model")
model.load("model")
print("\n", *model.predict(np.eye(2))[:, 0])
