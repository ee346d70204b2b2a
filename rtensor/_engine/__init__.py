"""The engine: graphs, ops, gradients, and the sessions that plan, compile and run them."""
