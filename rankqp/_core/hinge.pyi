from rankqp._checks import Floats
from rankqp._core.lists import Lists

def hinge_loss(
    lists: Lists, scores: Floats, margin: float, scale: float
) -> tuple[float, Floats]: ...
