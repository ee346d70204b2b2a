"""keras-rl trains a SARSA agent on CartPole."""

import gym
import keras
import numpy as np
import tensorflow as tf
from rl.agents import SARSAAgent

tf.enable_resource_variables()
world = gym.make("CartPole-v0")
np.random.seed(0)
world.seed(0)
model = keras.Sequential([keras.layers.Flatten(input_shape=(1, 4)), keras.layers.Dense(2)])
agent = SARSAAgent(model, nb_actions=2, nb_steps_warmup=2)
agent.compile(keras.optimizers.SGD(0.1))
agent.fit(world, nb_steps=30, verbose=0)
print(*model.predict(np.ones((1, 1, 4)))[0])
