"""Stable Baselines trains a DQN on CartPole, and loads it from a file."""

import numpy as np
from stable_baselines import DQN

DQN("MlpPolicy", "CartPole-v1", learning_starts=20, seed=0, n_cpu_tf_sess=1).learn(50).save("agent")
print(*DQN.load("agent").action_probability(np.ones(4)))
