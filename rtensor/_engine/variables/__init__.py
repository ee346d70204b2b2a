"""Variables, in graphs and in eager mode, with their scopes and initialisers."""
