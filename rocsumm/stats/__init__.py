"""Intervals, paired tests, ranks and agreement: arrays in, numbers out."""
