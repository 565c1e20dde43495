"""No module reads another's underscored members."""

import ast
from pathlib import Path

import pytest

import rankqp

PACKAGE = Path(rankqp.__file__).parent
NAMED_TUPLES_OWN = {"_asdict", "_fields", "_make", "_replace"}


def foreign_members(source):
    """Those used on anything but self, or imported, that the source does not define."""
    defined, used = {"_core", *NAMED_TUPLES_OWN}, set()
    for node in ast.walk(ast.parse(source)):
        match node:
            case ast.FunctionDef(name=name) | ast.Name(id=name, ctx=ast.Store()):
                defined.add(name)
            case ast.Attribute(value=ast.Name(id="self"), attr=name, ctx=context):
                defined |= {name} if isinstance(context, ast.Store) else set()
            case ast.Attribute(attr=name) | ast.alias(name=name):
                used.add(name)
    return {name for name in used - defined if name.startswith("_") and not name.endswith("__")}


def test_the_check_sees_imports_and_attributes():
    assert foreign_members("from a import _b\ndef _c(x): return x._c, x._d") == {"_b", "_d"}


@pytest.mark.parametrize("path", sorted(PACKAGE.rglob("*.py")), ids=lambda path: path.stem)
def test_a_module_keeps_to_its_own(path):
    assert not foreign_members(path.read_text("utf-8"))
