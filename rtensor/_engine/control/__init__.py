"""Control flow, as ops that own subgraphs: `cond`, `while_loop`, and what is built on them."""
