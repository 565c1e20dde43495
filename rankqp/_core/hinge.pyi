from rankqp._core.lists import Lists
from rankqp.inputs.checks import Floats

def hinge_loss(
    lists: Lists, scores: Floats, margin: float, scale: float
) -> tuple[float, Floats]: ...
