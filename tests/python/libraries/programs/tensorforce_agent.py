"""Tensorforce's PPO agent acts, observes and updates."""

import numpy as np
from tensorforce.agents import Agent

agent = Agent.create(
    agent="ppo", states={"type": "float", "shape": (3,)}, actions={"type": "int", "num_values": 2},
    max_episode_timesteps=4, batch_size=5, learning_rate=0.003, discount=0.0,
)  # fmt: skip
agent.initialize()
states = np.eye(3)
for _ in range(100):
    for at in range(3):
        agent.observe(terminal=at == 2, reward=float(agent.act(states[at])))
print(*(agent.act(state, deterministic=True, independent=True) for state in states))
