"""Fitted models as plain arrays. All prediction happens here, with no scikit-learn."""

from rankqp.models import archive
from rankqp.models.base import Model
from rankqp.models.frozen import MixtureModel, ProcessModel
from rankqp.models.neural import NeuralModel
from rankqp.models.posterior import PosteriorModel
from rankqp.models.rbf import RBFModel

KINDS: dict[str, type[Model]] = {
    model.kind: model
    for model in (MixtureModel, NeuralModel, PosteriorModel, ProcessModel, RBFModel)
}


def load(path: archive.File) -> Model:
    """Open what an estimator's `save` wrote, from a path or a binary file object. No code is run.

    The model has `predict`, `save`, `provenance`, `metadata`, `n_features_in_` and, after a fit to
    a frame, `feature_names_in_`. That of a `RankPriorRegressor` also has `predict_interval` and,
    if saved by 0.2.0 or later, `posterior` and `suggest`. A file that is foreign, truncated,
    damaged or from a newer rankqp raises a ValueError that says which.
    """
    kind, members = archive.read(path)
    name = archive.describe(path)
    if kind not in KINDS:
        raise ValueError(f"{name} holds a {kind!r} model from a newer rankqp: upgrade to open it")
    try:
        return KINDS[kind].from_members(members)
    except (TypeError, ValueError, RecursionError) as error:
        raise ValueError(f"{name} is damaged: {error}") from None
