"""Leaderboard entries, their ranking, and the site that shows them.

The format of an entry is defined in `rocsumm/scoring/entry.py`. The modules here only use it:

- `submit` writes an entry, with `metadata_edit` and `names`.
- `folders` finds entries, `review` checks and scores them, and `check_report` reports on that.
- `leaderboard` ranks them, with `eligibility` and the neural metrics in `stored_scores`.
- `site`, `exports` and `papers` show a board as pages, as JSON and CSV, and as a table.
"""
