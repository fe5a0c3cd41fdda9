"""The built-in systems: extractive baselines, the oracle, people, and rules that game ROUGE."""
