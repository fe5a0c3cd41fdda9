"""The code that all models with a `transformers` network share.

Those models learn from pairs of a source text and its summary. They are in `transformer_lm/` and
`hub_models/`.
"""
