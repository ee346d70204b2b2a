"""The graph of an R function, from the tape that `R/trace-tape.R` records.

`tape` reads it and drops what the result does not need. `recursions` finds its loops, `batches` the steps that can
share their ops, and `graph` builds them. The other modules say what each of R's functions is in ops.
"""
