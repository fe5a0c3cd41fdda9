"""Find the answer in a JSON object, or in an object of a client library as Python prints it."""

import ast
import json
import re
import warnings

# No parser reads all that Python prints, such as `<Reason.STOP: 1>`, so these patterns only pick
# out an object's keys and strings.
_OPENING = re.compile(r"""\[?\s*(?:[\w.]+\(\w+=|\{\s*["'])|\[\s*["']|content=["']""")
_STRING = r""""(?:[^"\\]|\\.)*+"|'(?:[^'\\]|\\.)*+'"""
_TOKEN = rf"(?s)(?P<key>{_STRING}|\b\w++)\s*+[:=]|(?P<value>{_STRING})"
_ANSWER_KEY = (
    r"summar|tldr|^(final_)?answer$|^(generated_)?text$|^(content|output|response|result)$"
)
_REASONING_KEY = r"reasoning|think|thought"
_LABEL = r"[!-~]*"  # ASCII with no space, such as a role, an id or a model's name


def text_inside(text: str) -> str:
    """If the whole text is one JSON or Python object, return the answer inside the object.

    The text is returned unchanged unless exactly one field looks like the answer, and there is no
    other prose in or around the object, apart from reasoning.
    """
    if not (text.endswith(("}", "]", ")", "'")) and _OPENING.match(text)):
        return text
    if re.search(r"\w \w|[^\x00-\x7f]", re.sub(_TOKEN, ",", text)):  # prose outside its strings
        return text
    answers = []
    for key, value in _fields(text):
        if re.search(_REASONING_KEY, key):
            continue
        if not key or re.search(_ANSWER_KEY, key):  # a list has no key
            answers.append(value)
        elif not re.fullmatch(_LABEL, value):
            return text
    return answers[0] if len(answers) == 1 else text


def _fields(text: str) -> list[tuple[str, str]]:
    """Pair each key, in lower case, with the strings that follow it, joined by line breaks."""
    fields: list[tuple[str, list[str]]] = [("", [])]
    for token in re.finditer(_TOKEN, text):
        if token["key"]:
            fields.append((token["key"].strip("\"'").lower(), []))
        else:
            fields[-1][1].append(_decoded(token["value"]))
    return [(key, "\n".join(strings)) for key, strings in fields if strings]


def _decoded(literal: str) -> str:
    """The value of a string that is written in JSON or in Python."""
    try:
        return str(json.loads(literal, strict=False))
    except ValueError:
        pass
    try:
        with warnings.catch_warnings(action="ignore"):  # Python warns of unknown escapes
            return str(ast.literal_eval(literal))
    except (ValueError, SyntaxError):
        return literal[1:-1]
