# Which cars have a manual gearbox? A logistic regression on mtcars by Newton's method, beside glm()'s.
library(rtensor)

model <- am ~ hp + wt
design <- model.matrix(model, mtcars)

# An R matrix of doubles becomes float64.
beta <- tf$Variable(tf$zeros(ncol(design), tf$float64))
logits <- tf$linalg$matvec(design, beta)
labels <- tf$constant(mtcars$am, tf$float64)
loss <- sum(tf$nn$sigmoid_cross_entropy_with_logits(labels = labels, logits = logits))

# The inverse of the loss's Hessian scales each step, and at the optimum it is the covariance of the estimates.
covariance <- tf$linalg$inv(tf$hessians(loss, beta)[[1]])
step <- tf$linalg$matvec(covariance, tf$gradients(loss, beta)[[1]])
improve <- beta$assign_sub(step)

with(tf$Session() %as% sess, {
  sess$run(beta$initializer)
  for (iteration in 1:25) {
    sess$run(improve)
    if (max(abs(sess$run(step))) < 1e-10) break
  }
  estimate <- sess$run(beta)
  std_error <- sqrt(diag(sess$run(covariance)))
})

reference <- coef(summary(glm(model, binomial, mtcars)))
print(cbind(estimate, glm_estimate = reference[, "Estimate"], std_error, glm_std_error = reference[, "Std. Error"]))
