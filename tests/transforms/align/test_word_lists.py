import pytest

from corpusmill.pipelines import InputError
from corpusmill.transforms.align.word_lists import read_pairs
from corpusmill.transforms.read.files import list_files


@pytest.mark.parametrize("quote", ["", '"'])
@pytest.mark.parametrize("separator", "\t;, ")
def test_a_dictionary_however_it_was_saved(file, separator, quote):
    pairs = [("the", "le"), ("summer", "été")]
    lines = (separator.join(quote + word + quote for word in pair) for pair in pairs)
    path = file("pairs.txt", "\r\n\r\n".join(lines))
    assert read_pairs(list_files([str(path)]).files[0]) == pairs


@pytest.mark.parametrize("separator", "\t;, ")
def test_a_column_of_scores_is_ignored(file, separator):
    path = file("pairs.txt", "the le 0.93\nsummer été 1\n".replace(" ", separator))
    assert read_pairs(list_files([str(path)]).files[0]) == [("the", "le"), ("summer", "été")]


def test_a_lone_number_is_no_score(file):
    path = file("pairs.txt", "the le\nsummer été\nWindows Windows 10\n")
    assert read_pairs(list_files([str(path)]).files[0])[2] == ("Windows", "Windows", "10")


def test_an_empty_dictionary_is_called_empty(file):
    with pytest.raises(InputError, match="is empty"):
        read_pairs(list_files([str(file("pairs.txt", "\n\n"))]).files[0])
