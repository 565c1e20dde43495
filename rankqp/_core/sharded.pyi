from collections.abc import Callable

from rankqp._core.lists import Lists
from rankqp._core.loss import Loss
from rankqp._core.team import Team

def sharded(
    build: Callable[[Lists, Team | None], Loss], lists: Lists, team: Team | None
) -> Loss: ...
