"""Each rule's name, which is a dropped row's reason, and its thresholds.

English has those of Gopher (Rae et al. 2021, table A1) and FineWeb (Penedo et al. 2024). The other
languages have those that FineWeb 2 (Penedo et al. 2025) publishes, with its stop words.
"""

TOP_LENGTHS, REPEATED_LENGTHS = range(2, 5), range(5, 11)
NGRAM_RULES = (
    *(f"top_{n}_gram" for n in TOP_LENGTHS),
    *(f"repeated_{n}_grams" for n in REPEATED_LENGTHS),
)

ENGLISH = {
    "few_words": 50,
    "many_words": 100_000,
    "short_words": 3,
    "long_words": 10,
    "many_hashes": 0.1,
    "many_ellipses": 0.1,
    "bullet_lines": 0.9,
    "ellipsis_lines": 0.3,
    "few_alphabetic_words": 0.8,
    "few_stop_words": 2,
    "repeated_paragraphs": 0.3,
    "repeated_paragraph_text": 0.2,
    "repeated_lines": 0.3,
    "repeated_line_text": 0.01,
    **dict(zip(NGRAM_RULES, (0.2, 0.18, 0.16, 0.15, 0.14, 0.13, 0.12, 0.11, 0.1), strict=True)),
    "few_sentence_lines": 0.12,
    "short_lines": 0.67,
    "many_line_breaks": 0.3,
}
RULES = tuple(ENGLISH)
"""Of those that a row fails, the first gives the reason."""
LOWER_BOUNDS = (
    "few_words",
    "short_words",
    "few_alphabetic_words",
    "few_stop_words",
    "few_sentence_lines",
)

_SHARED = (
    "few_words", "many_words", "many_hashes", "many_ellipses", "bullet_lines", "ellipsis_lines",
    "few_stop_words",
)  # fmt: skip
ANY_LANGUAGE = {rule: ENGLISH[rule] for rule in _SHARED} | {"repeated_line_text": 0.1}

_COLUMNS = (
    "short_words", "long_words", "few_alphabetic_words", "repeated_lines", "few_sentence_lines",
    "many_line_breaks", *NGRAM_RULES,
)  # fmt: skip
_FINEWEB_2 = """
ar 2  9 .787 .304 .143 .189  .197 .172 .146  .165 .153 .142 .131 .120 .109
cs 3 11 .781 .311 .060 .182  .206 .183 .165  .168 .157 .145 .133 .121 .109
de 0 15 .774 .263 .000 .152  .169 .153 .137  .141 .134 .126 .117 .108 .098
es 3 14 .825 .252 .182 .138  .156 .140 .125  .145 .136 .127 .117 .108 .099
fa 2  9 .812 .246 .200 .150  .189 .164 .143  .157 .147 .137 .127 .117 .107
fr 2 11 .812 .264 .100 .185  .161 .149 .134  .150 .141 .131 .121 .111 .100
hi 2 21 .837 .206 .091 .316  .208 .198 .161  .135 .125 .116 .108 .099 .090
it 3 21 .807 .246 .025 .200  .198 .156 .133  .144 .136 .127 .118 .109 .100
nl 3 17 .828 .296 .102 .154  .213 .182 .158  .156 .146 .136 .126 .115 .104
pl 3 12 .726 .320 .087 .158  .222 .198 .176  .172 .160 .148 .136 .123 .111
pt 3 13 .814 .287 .077 .186  .371 .191 .163  .163 .153 .141 .130 .119 .108
ru 3 11 .713 .322 .231 .139  .184 .164 .146  .168 .156 .145 .133 .121 .109
sv 3 12 .841 .292 .200 .135  .242 .195 .174  .156 .147 .136 .125 .116 .105
tr 3 21 .773 .272 .091 .222  .214 .168 .147  .154 .144 .134 .124 .113 .103
uk 3 11 .694 .300 .167 .175  .189 .172 .153  .160 .148 .136 .124 .113 .102
"""
THRESHOLDS = {"en": ENGLISH} | {
    code: ANY_LANGUAGE | dict(zip(_COLUMNS, map(float, values), strict=True))
    for code, *values in map(str.split, _FINEWEB_2.strip().splitlines())
}

_STOP_WORDS = {
    "ar": "، في من على إلى عام أن مع أو هو عن التي كان بين ما كانت هي المتحدة بعد",
    "cs": "v a se na je z s do",
    "de": "der und die in von im den des mit das er dem als wurde für",
    "en": "the be to of and that have with",
    "es": "de la en el y a que del los se por un con una las su",
    "fa": "در و ، به از که است این را با یک",
    "fr": "de la le et à en des du les est un une il dans par au",
    "hi": "के में है की और से का को एक हैं पर",
    "it": "di e il la in a del che è della un per nel con da i una",
    "nl": "de van in het een en is op voor met door zijn werd hij uit",
    "pl": "w i na z do się roku od a jest przez po jako oraz o został był nie",
    "pt": "de a e o em do da que um no uma com para na é foi",
    "ru": "в и на с года по году из был к не от что за для его как а он также до после",
    "sv": "i och är av en som den med på till att för",
    "tr": "ve bir olarak bu ile için olan da de tarafından yılında sonra en daha ilk the",
    "uk": "у в на і з та до року за що",
}
STOP_WORDS = {code: tuple(words.split()) for code, words in _STOP_WORDS.items()}
