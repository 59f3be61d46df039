"""Takes the words of the files that `vocabulary.include` and `exclude` name."""

from ..read.word_lists import listed_words
from .options import VocabularyOptions


def with_words_of_files(options: VocabularyOptions) -> VocabularyOptions:
    """In a reviewed table, a `no` excludes a word under either key, and a `yes` includes it."""
    included, excluded = (
        [entry for given in own for entry in listed_words(given)]
        for own in (options.include, options.exclude)
    )
    exclude = [e.word for e in included + excluded if e.is_wanted is False]
    has_rejections = any(entry.is_wanted is False for entry in excluded)
    exclude += [e.word for e in excluded if not (e.is_reviewed and has_rejections)]
    wanted = (e.word for e in included if not e.is_piece and (e.is_wanted or not e.is_reviewed))
    barred = dict.fromkeys(exclude)
    include = tuple(word for word in dict.fromkeys(wanted) if word not in barred)
    return options.model_copy(update={"include": include, "exclude": tuple(barred)})
