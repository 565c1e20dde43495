"""RankPriorRegressor's models from earlier file versions. They predict, and nothing fits them.

Their formulas and constants are part of the file format, so none is shared with `rankqp.gp`.
"""

from rankqp.models.frozen.mixture import MixtureModel
from rankqp.models.frozen.process import ProcessModel

__all__ = ["MixtureModel", "ProcessModel"]
