# Constants, placeholders and variables: what each prints, and what a session makes of it.
library(rtensor)

tf$set_random_seed(1)

# A tensor stands for a value that is yet to be computed, so it prints only its name, shape and dtype.
greeting <- tf$constant("Hello, TensorFlow!")
a <- tf$constant(10L)
b <- tf$constant(32L)
total <- tf$add(a, b)
print(greeting)
print(total)

# A placeholder is an input. Each run decides a size that is declared as NULL.
rows <- tf$placeholder(tf$float32, shape(NULL, 3))
weights <- tf$Variable(tf$random_normal(shape(3, 2)))
offsets <- tf$Variable(tf$random_normal(shape(2, 1)))
affine <- tf$matmul(rows, weights) + offsets
print(rows)
print(weights)
print(offsets)
print(affine)

# A variable keeps its value from run to run, and has none until its initializer has run.
with(tf$Session() %as% sess, {
  writeLines(sess$run(greeting))
  print(unlist(sess$run(list(a, b, total))))
  sess$run(tf$global_variables_initializer())
  print(sess$run(affine, feed_dict = dict(rows = rbind(1:3, 4:6))))
})

# A placeholder with no shape takes a feed of any shape.
left <- tf$placeholder(dtype = tf$float32)
right <- tf$placeholder(dtype = tf$float32)
with(tf$Session() %as% sess, {
  print(sess$run(left + right, feed_dict = dict(left = 1:5, right = c(10, 20, 30, 40, 50))))
})

# Arithmetic on variables gives a tensor, and operands of different shapes broadcast.
# list(5L) has one axis, where 5L has none.
combined <- tf$Variable(list(5L)) * tf$Variable(list(10L)) + tf$Variable(list(3L))
grid <- tf$add(tf$constant(1:3), tf$constant(rbind(10L * 1:3, 100L * 1:3)))
print(combined)
print(grid)
with(tf$Session() %as% sess, {
  sess$run(tf$global_variables_initializer())
  print(sess$run(combined))
  print(sess$run(grid))
})
