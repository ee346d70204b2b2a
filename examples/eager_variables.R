# In eager mode, too, a tensor never changes and a variable does.
library(rtensor)

tf$enable_eager_execution()

# Arithmetic makes a new tensor, and other names for the old one still see the old value.
tensor <- alias <- tf$constant(2L)
alias <- alias + 1L
print(tensor)
print(alias)

# A graph shows the same thing by its names: the sum is the output of another op.
with(tf$Graph()$as_default(), {
  tensor <- alias <- tf$constant(2L)
  alias <- alias + 1L
  print(tensor)
  print(alias)
})

# Unlike an R vector, a variable is not copied: `assign` changes it under all of its names.
variable <- alias <- tf$Variable(2L)
print(variable)
invisible(alias$assign(alias + 1L))
print(variable)
print(alias)

# A variable that is made from another starts with its value, and then goes its own way.
original <- tf$Variable(2L)
copy <- tf$Variable(original)
invisible(copy$assign(copy + 1L))
print(original)
print(copy)

# Arithmetic on a variable gives a tensor, whose value R can have.
shifted <- tf$Variable(c(1L, 3L)) + c(4L, -1L)
print(shifted)
print(shifted$numpy())
