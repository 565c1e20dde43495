"""Tables I and II, beside the figures that the paper prints."""

from collections.abc import Callable

from numpy.random import Generator

from bench.paper.protocol import Trial, errors

PAPER_MODELS = ["RBF", "RBF-CR", "RBF-HR", "RBF-LR"]
MODELS = [
    "Mean",
    *PAPER_MODELS,
    *(f"{name}, {other}" for other in ("ndcg_linear", "uniform") for name in PAPER_MODELS[2:]),
    *(f"{name}, defaults" for name in ("RBF", "RBF-HR", "RBF-LR")),
    "RankPriorRegressor, labels alone",
    "RankPriorRegressor",
]
BASELINES = {model: "RBF, defaults" for model in MODELS if model.endswith("defaults")} | {
    model: "RankPriorRegressor, labels alone" for model in MODELS if model.startswith("RankPrior")
}
PRINTED = {
    "sinc": {"RBF": 0.0276, "RBF-CR": 0.0342, "RBF-HR": 0.0148, "RBF-LR": 0.0212},
    "pollution": {"RBF": 0.0672, "RBF-HR": 0.0411, "RBF-LR": 0.0466},
    "boston": {"RBF": 0.0496, "RBF-HR": 0.0390, "RBF-LR": 0.0421},
    "california": {"RBF": 0.0818, "RBF-HR": 0.0576, "RBF-LR": 0.0605},
}


def table(name: str, draw: Callable[[Generator], Trial], seeds: range) -> str:
    """Markdown. A gain is over no ranking, with the standard error of the paired differences."""
    found, printed = dict(zip(MODELS, errors(MODELS, draw, seeds).T, strict=True)), PRINTED[name]
    lines = [f"| {name} | Paper | Its gain | Ours (s.d.) | Our gain |", "|---|---|---|---|---|"]
    for model, error in found.items():
        plain = found[BASELINES.get(model, "RBF")]
        gain = (plain - error) / plain.mean()
        theirs = printed.get(model)
        cells = [
            model,
            f"{theirs:.4f}" if theirs else "",
            f"{1 - theirs / printed['RBF']:.0%}" if theirs and model != "RBF" else "",
            f"{error.mean():.4f} ({error.std():.4f})",
            f"{gain.mean():.0%} ± {gain.std() / len(gain) ** 0.5:.0%}" if gain.any() else "",
        ]
        lines.append(f"| {' | '.join(cells)} |")
    return "\n".join(lines)
