# Fit a line by gradient descent, with a checkpoint in ./model and summaries in ./tb.
# A second run goes on from the checkpoint. `tensorboard --logdir tb` draws every run.
library(rtensor)

steps <- 100
rate <- 0.1

tf$reset_default_graph()
tf$set_random_seed(1)

x <- tf$placeholder(tf$float32, name = "x")
y <- tf$placeholder(tf$float32, name = "y")
w <- tf$Variable(tf$random_uniform(shape(1), -1, 1), name = "weight")
b <- tf$Variable(tf$random_uniform(shape(1), -1, 1), name = "bias")
line <- w * x + b
cost <- tf$reduce_mean(tf$square(line - y), name = "cost")
train <- tf$train$GradientDescentOptimizer(learning_rate = rate)$minimize(cost)
saver <- tf$train$Saver(tf$global_variables())
for (tensor in list(x, y, w, b, line)) print(tensor)

# A summary is an op too, so one whose name is taken gets a suffix.
print(tf$summary$scalar("cost", cost))
print(tf$summary$histogram("hypothesis", line))
print(tf$summary$histogram("weights", w))
print(tf$summary$histogram("bias", b))
summaries <- tf$summary$merge_all()

sess <- tf$Session()
writer <- tf$summary$FileWriter(format(Sys.time(), "./tb/%Y%m%d-%H%M%S"), sess$graph)
sess$run(tf$global_variables_initializer())
state <- tf$train$get_checkpoint_state("./model")
if (!is.null(state) && tf$train$checkpoint_exists(state$model_checkpoint_path)) {
  saver$restore(sess, state$model_checkpoint_path)
  writeLines(paste("resumed from", state$model_checkpoint_path))
}

points <- dict(x = c(1, 2, 3), y = c(1, 2, 3))
for (step in seq_len(steps) - 1) {
  now <- sess$run(list(train = train, w = w, b = b, cost = cost, summary = summaries), feed_dict = points)
  writer$add_summary(now$summary, step)
  if (step %% 10 == 0) {
    writeLines(sprintf("step %d: cost %.6f, w %.6f, b %.6f", step + 1, now$cost, now$w, now$b))
  }
}
writeLines(paste("saved to", saver$save(sess, "./model/my-model")))

for (value in c(5, 2.5)) {
  writeLines(sprintf("at %.1f the line is %.6f", value, sess$run(line, feed_dict = dict(x = value))))
}
writer$close()
sess$close()
