# job.py, for the tensorflow package.

library(tensorflow)

tf$set_random_seed(1L)
x <- tf$placeholder(tf$float32, shape(NULL, 2L))
y <- tf$placeholder(tf$float32, shape(NULL, 1L))
loss <- tf$losses$sigmoid_cross_entropy(y, tf$layers$dense(tf$layers$dense(x, 8L, tf$tanh), 1L))
step <- tf$train$get_or_create_global_step()
train <- tf$train$GradientDescentOptimizer(0.02)$minimize(loss, step)
saver <- tf$train$Saver()

feed <- dict(x = cbind(c(0, 0, 1, 1), c(0, 1, 0, 1)), y = cbind(c(0, 1, 1, 0)))
with(tf$Session() %as% session, {
  session$run(tf$global_variables_initializer())
  if (!is.null(tf$train$latest_checkpoint("."))) {
    saver$restore(session, tf$train$latest_checkpoint("."))
  }
  for (i in 1:2000) session$run(train, feed)
  saver$save(session, "./model", step)
  cat(sprintf("step %d: loss %.3f\n", session$run(step), session$run(loss, feed)))
})
