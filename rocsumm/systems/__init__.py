"""Extractive, human and control baselines."""
