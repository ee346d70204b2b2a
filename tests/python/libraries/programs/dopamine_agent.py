"""Dopamine's DQN agent learns from its replay buffer which action pays."""

import numpy as np
import tensorflow as tf
from dopamine.agents.dqn import dqn_agent
from dopamine.discrete_domains import gym_lib

session = tf.Session()
agent = dqn_agent.DQNAgent(
    session, 2, (4, 1), tf.float64, 1, gym_lib.CartpoleDQNNetwork, gamma=0.0, min_replay_history=40,
    update_period=1, epsilon_train=1.0, epsilon_eval=0.0, optimizer=tf.train.AdamOptimizer(0.001),
)  # fmt: skip
session.run(tf.global_variables_initializer())
state = np.full(4, 0.1)
action = agent.begin_episode(state)
for _ in range(100):
    action = agent.step(float(action), state)
agent.eval_mode = True
print(agent.begin_episode(state))
