from rankqp.inputs.checks import Floats

def impute(
    precision: Floats,
    side: Floats,
    start: Floats,
    pull_t: Floats,
    pull_h: Floats,
    tPt: Floats,
    tPh: Floats,
    dof: float,
    n_sweeps: int,
    tolerance: float,
) -> tuple[Floats, Floats, Floats, Floats, Floats]: ...
