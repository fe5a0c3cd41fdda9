"""The rules that a task is scored by."""

import re
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

from rocsumm.errors import InputError, quote
from rocsumm.text.answers.extract import Answer, extract_answer
from rocsumm.text.sentences import RULES, UNICODE_RULES, Splitter, on_one_line
from rocsumm.text.tokens import (
    ASCII,
    TOKENIZERS,
    TURKIC,
    UNICODE,
    Tokenizer,
    first_words,
    is_english,
    tokenizer_for,
)

MEASURES = ("precision", "recall", "f1")
"""The three figures of each ROUGE variant, in the order of a result's columns."""
CONVENTIONS = {"rouge-score": "porter", "rouge155": "rouge155"}
"""Each value of `--convention`, with the stemmer that it selects."""
_STOP = re.compile(r"[.?!]")


@dataclass(frozen=True)
class Protocol:
    """A protocol holds everything besides the data that decides a score."""

    variants: tuple[str, ...]
    """The ROUGE variants to compute, such as `rouge1`. Empty if there are no references."""
    headline: tuple[str, ...]
    """The columns that papers on this task report, such as `rouge1.recall`."""
    clip_words: int | None
    """The clip: only the first sentence is scored, cut to this many words. None scores it all."""
    stemmer: str = "porter"
    """`porter`, `rouge155`, `snowball-CODE` for a language's stemmer, or `none`."""
    reference_rule: str = "mean"
    """How the scores against a document's references are combined: their `mean`, or the `best`.

    It is `pairs` for the human baselines, which score one reference against another, and `none` if
    there are no references.
    """
    version: int = 1
    """The version of the rules, which the signature gives as `protocol:1`."""
    tokenizer: Tokenizer = ASCII
    splitter: Splitter = RULES
    clips_at_any_stop: bool = True
    """Whether any `.`, `?` or `!` ends the first sentence, as in the SummAE paper.

    Otherwise the splitter finds the first sentence.
    """
    english: bool = field(default=True, compare=False)
    """Whether the texts are English, so that a metric's English model can read them."""
    as_given: bool = False
    """Whether predictions are scored with no answer extracted, and with their own line breaks."""
    resplits_references: bool = False
    """Whether ROUGE-Lsum splits any reference into sentences anew, ignoring its own line breaks.

    `Rouge.reference_lines` says when that happens.
    """

    @classmethod
    def from_dict(cls, stored: Mapping[str, Any]) -> "Protocol":
        """Rebuild a protocol from what `to_dict` gave."""
        fields = dict(stored)
        fields["variants"] = tuple(stored["variants"])
        fields["headline"] = tuple(stored["headline"])
        fields["tokenizer"] = Tokenizer(stored["tokenizer"])
        fields["splitter"] = Splitter(stored["splitter"])
        return cls(**fields)

    def to_dict(self) -> dict[str, Any]:
        """The protocol as JSON values, which a stored result has under the key `protocol`."""
        return {
            **vars(self),
            "variants": list(self.variants),
            "headline": list(self.headline),
            "tokenizer": self.tokenizer.name,
            "splitter": self.splitter.name,
        }

    @property
    def metrics(self) -> tuple[str, ...]:
        """The names of the ROUGE columns, such as `rouge1.recall`, in a result's order."""
        return tuple(f"{variant}.{measure}" for variant in self.variants for measure in MEASURES)

    @property
    def shown(self) -> tuple[str, ...]:
        """The ROUGE columns that tables show: the headline, and ROUGE-1 F1.

        F1 is always there because recall alone is easy to game.
        """
        if not self.variants:
            return ()
        return tuple(dict.fromkeys((*self.headline, "rouge1.f1")))

    @property
    def text_rules(self) -> tuple[int, str, bool]:
        """The rules that decide which part of a prediction is scored: (version, clip, `as_given`).

        The clip is written as in the signature, such as `sentence+20w`, or `none` for the whole
        text.
        """
        sentence = "sentence" if self.clips_at_any_stop else self.splitter.name
        clip = f"{sentence}+{self.clip_words}w" if self.clip_words else "none"
        return self.version, clip, self.as_given

    @property
    def signature(self) -> str:
        """One line that lists every rule that changes a score.

        The ROUGE engine is left out, since both engines give the same scores.
        """
        version, clip, as_given = self.text_rules
        splitter = self.splitter.name if "rougeLsum" in self.variants else "none"
        parts = [
            f"protocol:{version}",
            f"clip:{clip}",
            f"stem:{self.stemmer}",
            f"refs:{self.reference_rule}",
            f"splitter:{splitter}",
        ]
        if self.resplits_references:
            parts.append("lines:resplit")
        if self.tokenizer != ASCII:
            parts.append(f"tokenizer:{self.tokenizer.name}")
        if as_given:
            parts.append("text:as-given")
        return "|".join(parts)

    def signature_on(self, task: str, split: str, fingerprint: str) -> str:
        """The signature of a result: the data that was scored, and then the protocol's rules."""
        return f"task:{task}|split:{split}|data:{fingerprint}|{self.signature}"

    def by_convention(self, name: str) -> "Protocol":
        """This protocol with the stemmer of one of the `CONVENTIONS`."""
        if name not in CONVENTIONS:
            raise InputError(f"no convention {quote(name)}; choose from {', '.join(CONVENTIONS)}")
        if self.stemmer in CONVENTIONS.values():
            return replace(self, stemmer=CONVENTIONS[name])
        if name != "rouge-score":
            raise InputError(
                f"the convention {name} stems English words, so it takes neither a language nor "
                "the tokenizer characters"
            )
        return self

    def without_references(self) -> "Protocol":
        """A copy that computes no ROUGE, but extracts, cuts and tokenizes text the same way."""
        return replace(self, variants=(), headline=(), stemmer="none", reference_rule="none")

    def with_tokenizer(self, tokenizer: Tokenizer) -> "Protocol":
        """This protocol with another tokenizer, and the splitter and stemmer that go with it."""
        return replace(
            self,
            tokenizer=tokenizer,
            splitter=RULES if tokenizer == ASCII else UNICODE_RULES,
            stemmer="none" if tokenizer.name == "characters" else self.stemmer,
        )

    def for_references(
        self,
        references: Sequence[Sequence[str]],
        tokenizer: str | None = None,
        language: str | None = None,
    ) -> "Protocol":
        """This protocol with the tokenizer, stemmer and splitter that these references need.

        A `tokenizer` or a `language` that the user named wins over what the references suggest.
        """
        if tokenizer not in (None, *TOKENIZERS):
            choices = ", ".join(TOKENIZERS)
            raise InputError(f"no tokenizer {quote(tokenizer)}; choose from {choices}")
        code = language_code(language) if language else ""
        texts = [text for group in references for text in group]
        needed = tokenizer_for(texts) if code in ("", "en") else UNICODE
        chosen = Tokenizer(tokenizer) if tokenizer else needed
        if chosen == UNICODE and code in ("tr", "az"):
            chosen = TURKIC

        if code:
            return replace(
                replace(self, stemmer=_stemmer_for(code)).with_tokenizer(chosen),
                splitter=Splitter(f"sentencex-{code}"),
                clips_at_any_stop=False,
                english=code == "en",
            )
        return replace(
            replace(self, stemmer="porter").with_tokenizer(chosen),
            clips_at_any_stop=self.clips_at_any_stop and chosen == ASCII,
            english=is_english(texts, needed),
        )

    def answer(self, raw: str, source: str = "") -> Answer:
        """Find the answer in what a model wrote, and the part of it that is scored (see `clip`).

        With `as_given`, the whole output is the answer.
        """
        if self.as_given:
            return Answer(raw, raw, self.clip(raw))
        text, removed = extract_answer(raw, source, one_sentence=self.clip_words is not None)
        return Answer(raw, text, self.clip(text), removed)

    def clip(self, text: str) -> str:
        """Return the part of an answer that is scored: its first sentence, cut to `clip_words`.

        If `clip_words` is None, that is the whole answer.
        """
        limit = self.clip_words
        if limit is None:
            return text
        if self.clips_at_any_stop:
            sentence = first_sentence(text)
        else:
            sentences = self.splitter.split(on_one_line(text))
            sentence = sentences[0] if sentences else ""
        kept = " ".join(sentence.split(maxsplit=limit)[:limit])
        # Spaces alone would set no limit on a script that is written without them.
        return kept if self.tokenizer == ASCII else first_words(kept, limit)


ONE_SENTENCE = Protocol(
    variants=("rouge1", "rouge2", "rougeL"),
    headline=("rouge1.recall", "rougeL.recall"),
    clip_words=20,
)
"""The protocol of ROCSumm, from the SummAE paper (Liu, Chung and Ren, 2019)."""
FULL_LENGTH = Protocol(
    variants=("rouge1", "rouge2", "rougeLsum"),
    headline=("rouge1.f1", "rouge2.f1", "rougeLsum.f1"),
    clip_words=None,
)
"""The protocol of CNN/DailyMail, which is also the default for a user's own references."""


def language_code(given: str) -> str:
    """The ISO 639 code of a language tag: `pt` for `pt`, `PT` or `pt-BR`."""
    tag = re.fullmatch(r"([a-z]{2,3})(?:[-_]\w{2,8})*", given.strip().lower())
    if not tag:
        raise InputError(f"the language {quote(given)} is no ISO 639 code, such as de or zh")
    return tag[1]


def _stemmer_for(code: str) -> str:
    """The name of a language's Snowball stemmer, or `none` if Snowball has none for it."""
    from Stemmer import Stemmer

    try:
        Stemmer(code)
    except KeyError:
        return "none"
    return f"snowball-{code}"


def find_columns(name: str, columns: Collection[str]) -> list[str]:
    """The columns that a user's name means: one for `rouge1.f1`, and three for `rouge1`."""
    wanted = name.strip().lower()
    matches = [
        column for column in columns if wanted in (column.lower(), column.lower().partition(".")[0])
    ]
    if not matches:
        raise InputError(f"no metric {quote(name)}; choose from {', '.join(columns)}")
    return matches


def find_column(name: str, columns: Collection[str]) -> str:
    """The one column that a user's name means. A name that fits several is refused."""
    matches = find_columns(name, columns)
    if len(matches) > 1:
        raise InputError(f"no metric {quote(name)}; choose from {', '.join(matches)}")
    return matches[0]


def first_sentence(text: str) -> str:
    """The text up to its first `.`, `?` or `!`.

    It cuts even in "Mr." or "3.5", because the published scores were computed that way.
    """
    stop = _STOP.search(text)
    return text[: stop.end()] if stop else text
