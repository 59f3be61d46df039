import pickle
from concurrent.futures import Future
from types import SimpleNamespace

from corpusmill.transforms.core.later import later


def test_a_stand_in_survives_pickling_and_then_becomes_the_value():
    future = Future()
    early = pickle.loads(pickle.dumps(later(future, "number")))
    future.set_result(SimpleNamespace(number=3 + 4j))
    assert early.imag == 4
    assert pickle.loads(pickle.dumps(early)) == 3 + 4j
