"""Fitted models as plain arrays. All prediction happens here, with no scikit-learn."""

import os

from rankqp.models import archive
from rankqp.models.base import Model
from rankqp.models.mixture import MixtureModel
from rankqp.models.neural import NeuralModel
from rankqp.models.rbf import RBFModel

KINDS: dict[str, type[Model]] = {
    model.kind: model for model in (MixtureModel, NeuralModel, RBFModel)
}


def load(path: str | os.PathLike[str]) -> Model:
    """Open a file that an estimator's `save` wrote. Nothing in it is executed.

    The model has `predict` and `save`, and `predict_interval` if the estimator had. A file that
    is foreign, truncated, damaged or from a newer rankqp raises a ValueError that says which.
    """
    kind, arrays = archive.read(path)
    if kind not in KINDS:
        raise ValueError(f"{path} holds a {kind!r} model from a newer rankqp: upgrade to open it")
    try:
        return KINDS[kind](**arrays)
    except (TypeError, ValueError) as error:
        raise ValueError(f"{path} is damaged: {error}") from None
