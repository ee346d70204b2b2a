# A logistic regression whose rows stay on two workers, fitted by R's own optimiser.
library(rtensor)

x <- tf$placeholder(tf$float64, shape(NULL, 2))
y <- tf$placeholder(tf$float64, shape(NULL, 1))
beta <- tf$Variable(matrix(0, 2, 1), dtype = tf$float64, name = "beta")
loss <- sum(tf$nn$sigmoid_cross_entropy_with_logits(labels = y, logits = tf$matmul(x, beta)))
loss <- tf$distributed$data_parallel(loss, dict(x = cbind(1, mtcars$wt), y = matrix(mtcars$am)), workers = 2)

sess <- tf$Session("dask://local")
objective <- as_objective(loss, session = sess)
fit <- nlminb(objective$par, objective$fn, objective$gr, objective$he)
print(round(cbind(estimate = fit$par, se = sqrt(diag(solve(objective$he(fit$par))))), 2))
sess$close()
