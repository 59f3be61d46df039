"""The options of the language filter. `transforms/language/` has its step."""

from typing import Literal

from pydantic import field_validator

from ..engine.errors import suggestion
from ..engine.options import Strings
from ..language.library import load_library
from .base import Filter

_OTHER_CODES = {"id": "ms", "nb": "no", "nn": "no", "fil": "tl", "iw": "he", "bs": "hr"}
_OTHER_CODES |= {"jp": "ja", "cn": "zh", "german": "de", "deutsch": "de", "english": "en"}
_OTHER_CODES |= {"ger": "de", "spa": "es", "spanish": "es", "por": "pt", "portuguese": "pt"}


class Languages(Filter):
    languages: Strings = ()
    """The languages to keep, as codes such as `de`. Rows in other languages are dropped as `other_language`.
    Translation takes two: the source's and the target's."""
    unknown_language: Literal["keep", "drop"] = "keep"
    """What `filter.languages` does with a row that is too short to tell. The reason is `unknown_language`."""
    language_columns: bool = False
    """Write each row's `language` and `language_score`."""

    @field_validator("languages")
    @classmethod
    def _known_codes(cls, codes: tuple[str, ...]) -> tuple[str, ...]:
        codes = tuple(code.strip().lower() for code in codes)
        known = load_library().LANGUAGES if codes else ()
        for code in (code for code in codes if code not in known):
            other = _OTHER_CODES.get(code) or (code[:2] in known and code[:2])
            hint = f" Did you mean {other}?" if other else suggestion(code, known)
            raise ValueError(
                f'has the unknown code "{code}".{hint} The codes are {", ".join(known)}'
            )
        return codes
