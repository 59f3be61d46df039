import pytest

from corpusmill.transforms.align.word_lists import read_pairs
from corpusmill.transforms.read.files import list_files


@pytest.mark.parametrize("quote", ["", '"'])
@pytest.mark.parametrize("separator", "\t;, ")
def test_a_dictionary_however_it_was_saved(file, separator, quote):
    pairs = [("the", "le"), ("summer", "été")]
    lines = (separator.join(quote + word + quote for word in pair) for pair in pairs)
    path = file("pairs.txt", "\r\n\r\n".join(lines))
    assert read_pairs(list_files([str(path)]).files[0]) == pairs
