"""Remove the filler that a chat model writes before and after its answer.

This module calls it talk: "Sure! Here is a summary:", or "Let me know if you need more."
"""

import re

WORDS = frozenset(
    """
    a about above absolutely additional adheres adjust alright an and answer any anything are
    article as ask assist based be below brief briefly can captures certainly changes clarify
    concise conversation core could course covering covers d described detail detailed details
    dialogue do document dr else essential expand feel final focuses following follows for free from
    further gist give given glad happy have help helpful helps here highlights hope i if in
    information is it its just key know let like line ll longer m main make me more my need of ok
    okay on one only or other overview passage pieces please points provide provided question
    questions quick report requested s sentence sentences short shorten shorter single solely story
    strictly summaries summarise summarised summarize summarized summary sure tell text that the
    there thing this tl tldr to version want will with word words would you your
    """.split()
)
"""The words of English filler. A sentence with any other word is taken to have content."""

# Talk must also match one of these patterns, since `WORDS` alone can say "The story is short."
_OPENS = re.compile(
    r"(?i)summar|tl;?dr|here(?:['\u2019]s| is| are)|(?:happy|glad) to (?:help|assist)"
    r"|based .*on the|^\W*(?:sure(?: thing)?|certainly|of course|absolutely|okay|alright)\W*$"
    r"|^\W*(?:final )?answer\W*:"
)
_CLOSES = re.compile(
    r"(?i)(?:this|the) summary|let me know|tell me if|hope (?:this|that)|anything else"
    r"|would you like|feel free|^\W*(?:word count\W*\d+(?: words)?|\(\d+ words\))\W*$"
)
# The only numbers in talk give a length, as in "2 sentences" or "Word count: 98". They are skipped.
_WORD = re.compile(r"\d+[ -](?:words?|sentences?)\b|word count:[ *]*\d+|([^\W_]+)")

# Talk in other languages than English is a few fixed phrases.
_SUMMARY_NON_ENGLISH = (
    "zusammenfassung|résumé|resumen|resumo|riassunto|samenvatting|резюме|краткое содержание"
    "|摘要|总结|總結|要約|요약"
)
_HERE_NON_ENGLISH = (
    "hier ist|hier is|voici|aquí (?:tienes|está)|aqui está|ecco|вот|以下|下面|다음은"
)
_ASSENT_NON_ENGLISH = (
    "gerne|natürlich|bien sûr|claro|por supuesto|certo|конечно|好的|当然可以|当然|もちろんです"
)
_OPENING_NON_ENGLISH = (
    rf"(?i)\W*(?:(?:{_SUMMARY_NON_ENGLISH})|(?:{_ASSENT_NON_ENGLISH}) ?[!\uff01])\W*"
)
_CLOSINGS_NON_ENGLISH = (
    "ich hoffe, das hilft",
    "j'espère que cela vous aide",
    "espero que te sirva",
    "надеюсь, это поможет",
    "希望对你有帮助",
    "希望对您有帮助",
)
_ANNOUNCEMENT = (
    rf"(?i)\W*(?:(?:sure|okay|certainly|{_ASSENT_NON_ENGLISH})[,\uff0c] ?)?"
    rf"(?:here(?:['\u2019]s| is) (?:an?|the|my|your) (?:[\w,-]+ ){{0,3}}summary\b"
    rf"|(?:{_HERE_NON_ENGLISH}).{{0,40}}(?:{_SUMMARY_NON_ENGLISH}))"
    r"(?!.*[a-z]{3}[.!?] )"  # and no second sentence, though it may name "the U.S. Senate"
)
"""Matches a first line such as "Here is a summary of …:", even with words that `WORDS` lacks."""

_LONGEST = 250  # characters of one sentence of talk
# A sentence that was copied from the source is kept. It counts as copied only if the source also
# has this many of the characters next to it, since a dialogue may well say "Sure!" somewhere else.
_CONTEXT = 12
_PUNCTUATION = " .!?*_()\u00a1\u3002\uff01"
_FIRST_SENTENCE = re.compile(
    rf"[^.!?:\n\uff01\uff1a]{{1,{_LONGEST}}}+(?:[.!?]+\**(?=\s)|[:\uff01\uff1a]\**|(?=\n))"
)
_SENTENCE_BORDER = re.compile(r"(?<=[.!?])[\"\u201d)*]*\s+(?=\S)|\n\s*(?=[^\sa-z])")
_RULE = r"[-*_]{3,}"  # a horizontal rule, which often separates the talk from the answer


def without_preamble(text: str, source: str) -> str:
    """Remove the first sentence or line if it is filler, such as "Sure!", and more text follows."""
    line, line_break, _ = text[:_LONGEST].partition("\n")
    ends_in_colon = line_break and line.rstrip("* \r").endswith((":", "\uff1a"))
    if ends_in_colon and re.match(_ANNOUNCEMENT, line):
        end = len(line)
    elif (first := _FIRST_SENTENCE.match(text)) and _is_opening_talk(first[0]):
        end = first.end()
    else:
        return text
    rest = re.sub(rf"\A{_RULE}\s*\n", "", text[end:].lstrip())
    runs_on = text[end - 1].isalnum() and rest[:1].islower()  # a line that was wrapped at a width
    is_copied = text[: end + _CONTEXT] in source
    return text if runs_on or is_copied or not rest else rest


def without_closing_note(text: str, source: str) -> str:
    """Remove a last sentence or line of filler, such as "Hope this helps!", if text precedes it."""
    tail = text[-40:].lower().rstrip(_PUNCTUATION)
    last_word = tail.rpartition(" ")[2].lstrip(_PUNCTUATION)
    if not (last_word in WORDS or last_word.isdigit() or tail.endswith(_CLOSINGS_NON_ENGLISH)):
        return text  # most texts leave here, at a tenth of the cost of finding the last sentence
    borders = list(_SENTENCE_BORDER.finditer(text, max(0, len(text) - _LONGEST)))
    start = borders[-1].end() if borders else 0
    is_copied = text[max(0, start - _CONTEXT) :] in source
    if not start or is_copied or not _is_closing_talk(text[start:]):
        return text
    return re.sub(rf"\n{_RULE}\Z", "", text[:start].rstrip())


def _is_closing_talk(sentence: str) -> bool:
    if sentence.lower().strip(_PUNCTUATION) in _CLOSINGS_NON_ENGLISH:
        return True
    return _has_no_content(sentence) and bool(_CLOSES.search(sentence))


def _is_opening_talk(sentence: str) -> bool:
    exclaims_or_announces = sentence.endswith(("!", ":", "*", "\uff01", "\uff1a"))
    if exclaims_or_announces and re.fullmatch(_OPENING_NON_ENGLISH, sentence):
        return True
    return _has_no_content(sentence) and bool(_OPENS.search(sentence))


def _has_no_content(sentence: str) -> bool:
    """Whether the sentence has only words that are usual in a chat model's filler (`WORDS`)."""
    if sentence.startswith(("{", "[{", "<")):  # the key of an object is not talk
        return False
    # A length such as "2 sentences" matches with no group, and is passed over.
    return all(not match[1] or match[1] in WORDS for match in _WORD.finditer(sentence.lower()))
