from pathlib import Path

import click

from rocsumm.board.review import Scorer
from rocsumm.board.site.build import build_site
from rocsumm.cli import options
from rocsumm.cli.output import say, warn
from rocsumm.phrases import count


@click.group("leaderboard")
def command() -> None:
    """Work with the static site.

    \b
    Example:
      rocsumm leaderboard build
    """


@command.command()
@click.option(
    "--submissions", type=click.Path(path_type=Path), metavar="DIR", help="[default: submissions]"
)
@click.option("--output", type=options.FOLDER, default="site", show_default=True, help="The site.")
@click.option("--strict", is_flag=True, help="Fail if data is absent or a submission is refused.")
@click.option("--repository", metavar="URL", default="", help="Where pull requests go.")
@options.data_dir
def build(
    submissions: Path | None, output: Path, strict: bool, repository: str, data_dir: Path | None
) -> None:
    """Rescore every submission and baseline, and write the site.

    \b
    Example:
      rocsumm leaderboard build --submissions submissions --output site
    """
    if submissions is None and Path("submissions").exists():
        submissions = Path("submissions")
    built = build_site(submissions, output, Scorer(data_dir), strict=strict, repository=repository)
    warn(built.warnings)
    say(
        f"Built the site with {count(built.entries, 'submitted entry', 'submitted entries')}. "
        f"Open {built.index.resolve().as_uri()}"
    )
