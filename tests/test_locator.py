"""The locator's findings in stripped code agree with the symbols of the same code."""

import pytest

from interceptor.locate import locate, stripped
from interceptor.locate.binary import Binary
from tests import subjects
from tests.support.toolkit import TOOLKITS

RETURNS_NULL = "__cudaGetProcAddress"  # It is never patched, so it is not looked for.


def named_functions(path):
    functions = locate(str(path)).functions
    assert len(functions) > 390
    return {name: address for name, address in functions.items() if name != RETURNS_NULL}


@pytest.mark.parametrize("cuda", [11, 12, 13])
def test_shared_cudart_without_its_exports(cuda):
    path = TOOLKITS[cuda].shared_cudart
    assert stripped.find_functions(Binary(str(path))) == named_functions(path)


@pytest.mark.parametrize("cuda", [12, 13])
def test_stripped_program(cuda):
    with_symbols, without = (subjects.program(*each, cuda=cuda) for each in ((), subjects.STRIPPED))
    assert named_functions(without) == named_functions(with_symbols)


def test_files_without_cudart():
    assert locate(str(subjects.opener())) is None
    assert locate(str(subjects.program(*subjects.SHARED))) is None
