"""Submissions, their ranking, and the site that shows them."""
