"""Running graphs: sessions, their variables, and the plans that they cache."""
