from collections.abc import Sequence

from rankqp.inputs.checks import Floats, Indices

def sort_within(values: Floats, bounds: Indices) -> Indices: ...
def share_by_place(
    orderings: Sequence[Floats], bounds: Indices, by_place: Floats
) -> list[Floats]: ...
