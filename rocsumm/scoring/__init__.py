"""From predictions and references to scores, diagnostics and statistics."""
