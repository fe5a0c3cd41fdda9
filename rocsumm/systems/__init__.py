"""Whatever has summaries to score: a built-in baseline, a file or a submission."""
