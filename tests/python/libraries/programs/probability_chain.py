"""TensorFlow Probability samples a correlated normal distribution by Hamiltonian Monte Carlo."""

import tensorflow as tf
import tensorflow_probability as tfp

tf.set_random_seed(0)
target = tfp.distributions.MultivariateNormalTriL([1.0, 2.0], [[1.0, 0.0], [0.5, 2.0]])
steps = tfp.mcmc.HamiltonianMonteCarlo(target.log_prob, step_size=0.5, num_leapfrog_steps=3, seed=1)
kernel = tfp.mcmc.TransformedTransitionKernel(steps, tfp.bijectors.Softplus())
chain = tfp.mcmc.sample_chain(10, tf.ones([2]), kernel=kernel, trace_fn=None, parallel_iterations=1)
print(*tf.Session().run(tf.reduce_mean(chain, 0)))
