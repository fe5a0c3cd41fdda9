"""Match predictions to documents, and score them.

`Benchmark.open` loads the split that `Options` names. The benchmark reads a `System`'s files as
`Predictions`, scores them with `pipeline.score_outputs`, and returns a `Result`. `Scores` holds the
results of several systems.
"""
