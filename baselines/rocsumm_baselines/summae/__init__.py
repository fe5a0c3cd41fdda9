"""SummAE (Liu, Chung and Ren, 2019), and our variant of it."""
