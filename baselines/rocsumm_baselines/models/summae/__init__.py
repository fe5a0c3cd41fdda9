"""SummAE (Liu, Chung and Ren, 2019)."""
