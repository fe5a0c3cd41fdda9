"""Locate, download, verify and read each corpus."""
