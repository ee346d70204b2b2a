# Constants, placeholders and a matrix product. Run it with `make demo`, or with Rscript once rtensor is installed.
library(rtensor)

sess <- tf$Session()

# Building an op computes nothing. A session does that, when it is asked for the op's value.
a <- tf$constant(2)
b <- tf$constant(3)
print(sprintf("Addition with constants: %d", sess$run(a + b)))
print(sprintf("Multiplication with constants: %d", sess$run(a * b)))

# A placeholder gets its value at each run. dict() finds the tensors by the names of the R variables that hold them.
a <- tf$placeholder(tf$int16)
b <- tf$placeholder(tf$int16)
total <- tf$add(a, b)
product <- tf$multiply(a, b)
print(sprintf("Addition with variables: %d", sess$run(total, feed_dict = dict(a = 2, b = 3))))
print(sprintf("Multiplication with variables: %d", sess$run(product, feed_dict = dict(a = 2, b = 3))))

# An R matrix keeps its rows and columns.
row <- tf$constant(matrix(3, nrow = 1, ncol = 2))
column <- tf$constant(matrix(2, nrow = 2, ncol = 1))
print(sprintf("Matrix Multiplication: %f", sess$run(tf$matmul(row, column))))

sess$close()
