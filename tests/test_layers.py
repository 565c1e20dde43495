"""Imports point down only, and no module reads another's underscored members."""

import ast
from pathlib import Path

import pytest

import rankqp

PACKAGE = Path(rankqp.__file__).parent
NAMED_TUPLES_OWN = {"_asdict", "_fields", "_make", "_replace"}
LAYERS = [  # from the top. A part may import only those after it.
    "__init__ plot estimators torch boosting pairwise metrics neural solvers models decisions gp",
    "losses scaling threads ranking inputs caller exceptions version _core",
]
GP_LAYERS = (
    "__init__ validation report posterior groups fit mixture predictor labels component sources "
    "process curves priors"
)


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


def imports_upward(module, source, layers):
    def depth(name):
        places = (i for i, part in enumerate(layers) if f"{name}.".startswith(f"rankqp.{part}."))
        return next(places, None)

    imported = set()
    for node in ast.walk(ast.parse(source)):
        match node:
            case ast.ImportFrom(module=parent, names=names):
                imported |= {f"{parent}.{each.name}" for each in names}
            case ast.Import(names=names):
                imported |= {each.name for each in names}
    own = depth(module)
    return {name for name in imported if None not in (own, depth(name)) and depth(name) < own}


def test_the_check_sees_an_import_that_points_up():
    source = "import rankqp.low\ndef f():\n    from rankqp import high"
    assert imports_upward("rankqp.low.a", source, ["high", "low"]) == {"rankqp.high"}


def test_imports_point_down():
    layers, in_gp = " ".join(LAYERS).split(), [f"gp.{part}" for part in GP_LAYERS.split()]
    for path in PACKAGE.rglob("*.py"):
        parts = path.relative_to(PACKAGE.parent).with_suffix("").parts
        assert parts[1] in layers
        assert parts[1] != "gp" or f"gp.{parts[2]}" in in_gp
        for order in (layers, in_gp):
            assert not imports_upward(".".join(parts), path.read_text("utf-8"), order), path
