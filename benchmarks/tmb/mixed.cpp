// A Poisson regression with a random intercept for each group.
#include <TMB.hpp>

template <class Type> Type objective_function<Type>::operator()() {
  DATA_VECTOR(y);
  DATA_MATRIX(x);
  DATA_FACTOR(group);
  PARAMETER_VECTOR(beta);
  PARAMETER(log_sd);
  PARAMETER_VECTOR(u);
  vector<Type> eta = x * beta;
  Type loss = -dnorm(u, Type(0), exp(log_sd), true).sum();
  for (int i = 0; i < y.size(); i++) loss -= dpois(y[i], exp(eta[i] + u[group[i]]), true);
  return loss;
}
