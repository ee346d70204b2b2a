// Regression with a squared-exponential covariance and noise.
#include <TMB.hpp>

template <class Type> Type objective_function<Type>::operator()() {
  DATA_VECTOR(y);
  DATA_MATRIX(distance2);
  PARAMETER(log_variance);
  PARAMETER(log_rate);
  PARAMETER(log_noise);
  Type rate = exp(log_rate);
  matrix<Type> covariance = (log_variance - distance2.array() * rate).exp().matrix();
  for (int i = 0; i < y.size(); i++) covariance(i, i) += exp(log_noise);
  return density::MVNORM(covariance)(y);
}
