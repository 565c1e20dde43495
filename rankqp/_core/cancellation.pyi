from collections.abc import Callable
from typing import Any

from typing_extensions import disjoint_base

@disjoint_base
class CancellationToken:
    def __enter__(self) -> CancellationToken: ...
    def __exit__(self, *_: object) -> None: ...
    def run(self, task: Callable[..., Any], *args: Any, **kwargs: Any) -> Any: ...
