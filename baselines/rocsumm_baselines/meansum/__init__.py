"""MeanSum (Chu and Liu, 2019), with each sentence of a story as a document."""
