"""Tables, plots, escaping, and the wording of counts."""
