"""The environment variables that say which server runs the `judge` metric's model.

They are apart from the metric, so that a command can name them without importing it.
"""

JUDGE_URL_VARIABLE = "ROCSUMM_JUDGE_BASE_URL"
"""The environment variable with the address of the `judge` metric's server, from `--base-url`."""
JUDGE_KEY_VARIABLE = "ROCSUMM_JUDGE_API_KEY_ENV"
"""This environment variable holds the name of another, which holds the judge's API key.

`--api-key-env` sets it.
"""
JUDGE_CONCURRENCY_VARIABLE = "ROCSUMM_JUDGE_CONCURRENCY"
"""The environment variable that limits the `judge` metric's requests at once (`--concurrency`)."""
