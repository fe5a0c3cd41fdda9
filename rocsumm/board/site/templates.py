"""Load the templates in `leaderboard/templates/`, for the site and for the `--html` report."""

from jinja2 import Environment, FileSystemLoader, StrictUndefined

from rocsumm.files.bundled import bundled
from rocsumm.text import escaping


def load_templates() -> Environment:
    """Make a Jinja environment that escapes HTML and control characters in users' text."""
    return Environment(
        loader=FileSystemLoader(bundled("leaderboard") / "templates"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        # Unicode's right-to-left overrides in a name could reverse the numbers beside it.
        finalize=lambda value: escaping.terminal(value) if type(value) is str else value,
    )
