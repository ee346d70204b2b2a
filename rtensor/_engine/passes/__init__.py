"""From the user's graph, which stays as it is, to the graph of a plan. `runtime/pipeline.py` orders the passes."""
