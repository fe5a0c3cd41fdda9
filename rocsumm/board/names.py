"""Turn an entry's name into its folder's name, and detect names that look alike."""

import hashlib
import re
import unicodedata
from functools import cache

# In many fonts each of these, in upper or lower case, looks like the text that it is mapped to.
_ASCII_LOOK_ALIKES = str.maketrans({"i": "l", "1": "l", "|": "l", "0": "o", "m": "rn"})
# Unicode's categories of combining marks, enclosing marks, format characters and controls.
_INVISIBLE_CATEGORIES = ("Mn", "Me", "Cf", "Cc")
_DASH_CATEGORY = "Pd"
# The first letters of Unicode's categories of letters, numbers and symbols.
_TELLING_CATEGORIES = ("L", "N", "S")
_FOLDER_CHARACTERS = 80
_DIGEST_CHARACTERS = 8


def folder_name(name: str) -> str:
    """Return the folder name for an entry's name. It is ASCII, so that it survives any archive.

    If the name has letters, digits or symbols that ASCII lacks, a hash of it is appended, so that
    different names do not get the same folder.
    """
    characters = unicodedata.normalize("NFKD", name)
    lost = [char for char in characters if not char.isascii()]
    if not any(unicodedata.category(char).startswith(_TELLING_CATEGORIES) for char in lost):
        return ascii_part(name)
    plain = " ".join(characters.casefold().split())
    digest = hashlib.sha256(plain.encode("utf-8", "replace")).hexdigest()[:_DIGEST_CHARACTERS]
    start = ascii_part(name)[: _FOLDER_CHARACTERS - _DIGEST_CHARACTERS - 1]
    return f"{start or 'entry'}-{digest}"


def ascii_part(name: str) -> str:
    """Reduce a name to the ASCII characters that a folder's name may have. The result may be ""."""
    ascii_name = unicodedata.normalize("NFKD", name).encode("ascii", "ignore").decode()
    slug = re.sub(r"[^\w.+-]+", "-", ascii_name)[:_FOLDER_CHARACTERS]
    return slug.lstrip("-._+").rstrip("-._")


def skeleton(name: str) -> str:
    """Return a key that is equal for names that look alike. The term is Unicode's (UTS #39).

    It ignores case, accents, the kind of separator, and look-alike letters.
    """
    characters = unicodedata.normalize("NFKD", name)
    latin = "".join(_as_ascii(char) for char in characters if not _is_invisible(char))
    return re.sub(r"[\s_-]+", " ", latin.casefold().translate(_ASCII_LOOK_ALIKES)).strip()


def _is_invisible(character: str) -> bool:
    return not character.isspace() and unicodedata.category(character) in _INVISIBLE_CATEGORIES


@cache
def _as_ascii(character: str) -> str:
    """The ASCII text that a character looks like, by Unicode's confusables, or else itself."""
    if character.isascii():
        return character
    if unicodedata.category(character) == _DASH_CATEGORY:
        return "-"
    from confusable_homoglyphs.confusables import confusables_data  # slow to load

    for look_alike in confusables_data.get(character, ()):
        if look_alike["c"].isascii():
            return str(look_alike["c"])
    return character
