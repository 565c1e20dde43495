from rankqp._checks import Floats
from rankqp._core.lists import Lists

def logistic_loss(
    lists: Lists, scores: Floats, margin: float, hessian: bool
) -> tuple[float, Floats] | tuple[float, Floats, Floats]: ...
