"""What libraries import from `tensorflow.python`, and no public namespace has. `internal_modules` declares it."""
