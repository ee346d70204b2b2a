"""GPflow fits a Gaussian process, and predicts."""

import gpflow
import numpy as np

x = np.linspace(0, 3, 8)[:, None]
model = gpflow.models.GPR(x, np.sin(x) + 0.1 * np.cos(9 * x), gpflow.kernels.Matern52(1))
gpflow.train.ScipyOptimizer().minimize(model)
print(model.compute_log_likelihood(), *np.ravel(model.predict_y([[1.0]])))
