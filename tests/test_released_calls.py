"""Every call that a release took still binds, to the same parameters with the same defaults."""

import inspect
import json
from operator import attrgetter
from pathlib import Path

import pytest

import rankqp

RELEASED = [
    pytest.param(name, text, id=f"{path.stem}-{name}")
    for path in sorted((Path(__file__).parent / "saved").glob("signatures-*.json"))
    for name, text in json.loads(path.read_text()).items()
]
BETTER_DEFAULTS = {("NeuralRanker", "alpha"): None}  # it is chosen from the data


def positional(parameters):
    return [name for name, each in parameters.items() if each.kind == each.POSITIONAL_OR_KEYWORD]


@pytest.mark.parametrize(("name", "text"), RELEASED)
def test_a_signature_only_gains_optional_parameters(name, text):
    old = inspect.signature(eval(f"lambda {text[1:-1]}: None")).parameters
    new = inspect.signature(attrgetter(name)(rankqp)).parameters
    assert positional(new)[: len(positional(old))] == positional(old)
    for each in old.values():
        assert new[each.name].kind in (each.kind, each.POSITIONAL_OR_KEYWORD)
        default = BETTER_DEFAULTS.get((name, each.name), each.default)
        assert default in (each.empty, new[each.name].default)
    assert all(new[added].default is not inspect.Parameter.empty for added in new.keys() - old)
