from typing_extensions import disjoint_base

@disjoint_base
class Design:
    n_rows: int
    k: int
    n_stored: int
