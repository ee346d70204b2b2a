"""The canned estimators: a linear model, a deep network, their sum, or a constant, each under a head."""
