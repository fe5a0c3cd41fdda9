"""Sweeps, which train recipes with several amounts of data and seeds, and draw learning curves."""
