"""The compiled modules, built from src_c/."""

from importlib.util import find_spec

if find_spec(f"{__name__}.cpu") is None:
    raise ImportError(
        "rankqp's compiled core is missing. If you are in a source checkout, its rankqp/ folder "
        "hides the installed package: change directory, or build in place with `pip install -e .`"
    )
