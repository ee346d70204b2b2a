"""The one `Layer`, the models that are made of layers, and their training."""
