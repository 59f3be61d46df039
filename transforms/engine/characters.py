"""Classes of characters that several stages' patterns share."""

UNSPACED = r"\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}"
"""For inside brackets: the common scripts that put no space between words."""
UNUSUAL_SPACING = r"\s{2,}|[\s--\x20]"
"""Any white space but a single plain space."""
