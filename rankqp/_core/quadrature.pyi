from rankqp.inputs.checks import Floats

def image_moments(
    x: Floats,
    y: Floats,
    mean: Floats,
    scale: Floats,
    nodes: Floats,
    weights: Floats,
    shift: Floats,
    low: float,
    high: float,
) -> Floats: ...
