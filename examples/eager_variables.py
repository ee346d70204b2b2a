"""In eager mode, too, a tensor never changes and a variable does."""

import rtensor as tf

tf.enable_eager_execution()

# Arithmetic makes a new tensor, and other names for the old one still see the old value.
tensor = alias = tf.constant(2)
alias = alias + 1
print(tensor, alias, sep="\n")

# A graph shows the same thing by its names: the sum is the output of another op.
with tf.Graph().as_default():
    tensor = alias = tf.constant(2)
    alias = alias + 1
    print(tensor, alias, sep="\n")

# `assign` changes the variable itself, under all of its names.
variable = alias = tf.Variable(2)
print(variable)
alias.assign(alias + 1)
print(variable, alias, sep="\n")

# A variable that is made from another starts with its value, and then goes its own way.
original = tf.Variable(2)
copy = tf.Variable(original)
copy.assign(copy + 1)
print(original, copy, sep="\n")

# Arithmetic on a variable gives a tensor, whose value NumPy can have.
shifted = tf.Variable([1, 3]) + [4, -1]  # noqa: RUF005
print(shifted)
print(shifted.numpy())
