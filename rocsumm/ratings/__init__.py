"""Side-by-side human evaluation, and the collection of new reference summaries."""
