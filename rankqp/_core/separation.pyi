from rankqp.inputs.checks import Floats

def sum_over_columns(
    points: Floats, others_by_column: Floats, cap: Floats, weight: Floats, as_effect: bool
) -> Floats: ...
