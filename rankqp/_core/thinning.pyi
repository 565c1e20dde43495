from rankqp._core.lists import Lists
from rankqp.inputs.cells import Indices

def thinned(lists: Lists, n_rows: int) -> tuple[Indices, Lists] | None: ...
