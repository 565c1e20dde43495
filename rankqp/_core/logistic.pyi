from rankqp._core.lists import Lists
from rankqp.inputs.checks import Floats

def logistic_loss(
    lists: Lists, scores: Floats, margin: float, hessian: bool
) -> tuple[float, Floats] | tuple[float, Floats, Floats]: ...
