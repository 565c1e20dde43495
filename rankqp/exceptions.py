"""A warning class for each cause, so that a program can filter by it."""

from functools import cache

__all__ = [
    "ConstantFitWarning",
    "DistinctTextWarning",
    "FewGroupsWarning",
    "LabelCoverageWarning",
    "NoPairsWarning",
    "NotConvergedWarning",
    "NumbersAsTextWarning",
    "OutlierWarning",
    "ReplicatesWarning",
    "ReversedRankingWarning",
    "RowOrderWarning",
    "StillImprovingWarning",
    "TiedTargetsWarning",
    "UndefinedMetricWarning",
    "UnknownCategoryWarning",
]


class NotConvergedWarning(RuntimeWarning):
    """A solver stopped with its duality gap above `tol`."""


class UndefinedMetricWarning(RuntimeWarning):
    """A metric had nothing to measure, and is NaN."""


class ConstantFitWarning(UserWarning):
    """Hard constraints made the fit constant over the ranked rows."""


class DistinctTextWarning(UserWarning):
    """A text column's cells are nearly all distinct, as ids are."""


class FewGroupsWarning(UserWarning):
    """Fewer groups have a label than there are folds, so the folds split groups."""


class LabelCoverageWarning(UserWarning):
    """The labels cover only one end of a ranking."""


class NoPairsWarning(UserWarning):
    """A fit was given nothing to rank."""


class NumbersAsTextWarning(UserWarning):
    """A text column, read as a category, seems to hold numbers or dates."""


class OutlierWarning(UserWarning):
    """A label or a cell lies far from the others, as a typing error or a sentinel does."""


class ReplicatesWarning(UserWarning):
    """Held-out labels have what look like replicates among the others."""


class ReversedRankingWarning(UserWarning):
    """The labels fall as a ranking rises."""


class RowOrderWarning(UserWarning):
    """A table seems to have been sorted after its ranking was made."""


class TiedTargetsWarning(UserWarning):
    """Most of a ranking error comes from pairs that tie in both the target and the score."""


class UnknownCategoryWarning(UserWarning):
    """New rows' categories were not seen at fit, or are spelt another way."""


StillImprovingWarning: type[UserWarning]  # made on first use, since its base is scikit-learn's


@cache
def _still_improving() -> type[UserWarning]:
    from sklearn.exceptions import ConvergenceWarning

    class StillImprovingWarning(ConvergenceWarning):
        """`NeuralRanker` was still improving when it reached `max_iter`."""

        __qualname__ = "StillImprovingWarning"

    return StillImprovingWarning


def __getattr__(name: str) -> type[UserWarning]:
    if name == "StillImprovingWarning":
        return _still_improving()
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
