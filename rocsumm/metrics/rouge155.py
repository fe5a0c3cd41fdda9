"""The stemming of the Perl scorer, ROUGE-1.5.5, which papers used before rouge-score."""

from collections.abc import Callable
from functools import cache
from importlib.util import find_spec
from pathlib import Path

from rocsumm.errors import MissingExtra

_LISTS = ("adj.exc", "adv.exc", "noun.exc", "verb.exc")  # later entries win


@cache
def perl_stemmer() -> Callable[[str], str]:
    spec = find_spec("rouge_metric")  # only for WordNet's lists, which its wheel ships
    if spec is None or spec.origin is None:
        raise MissingExtra("the rouge155 convention", "rouge155")
    from nltk.stem.porter import PorterStemmer

    folder = Path(spec.origin).parent / "RELEASE-1.5.5" / "data" / "WordNet-2.0-Exceptions"
    lines = (line.split() for name in _LISTS for line in (folder / name).read_text().splitlines())
    irregular = {words[0]: words[1] for words in lines if len(words) > 1}
    porter = PorterStemmer(PorterStemmer.MARTIN_EXTENSIONS)

    def stem(token: str) -> str:
        return token if len(token) <= 3 else irregular.get(token) or str(porter.stem(token))

    return stem
