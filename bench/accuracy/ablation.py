"""The priors with one part of the model switched off."""

from rankqp.gp.priors import LogNormal, Priors

ALL, NOTHING = Priors(), LogNormal(1e-9, 1e-3)


def kernels(**changes) -> Priors:
    trend, discrepancy = (each._replace(**changes) for each in (ALL.trend, ALL.discrepancy))
    return Priors(trend=trend, discrepancy=discrepancy)


WITHOUT = {
    "link": Priors(skew=1e-9, kurtosis=1e-9, ranks=1e-9),
    "link-skew": Priors(skew=1e-9),
    "link-kurtosis": Priors(kurtosis=1e-9),
    "link-ranks": Priors(ranks=1e-9),
    "caution": Priors(caution=1e-9),
    "spacing": Priors(spacing=0.0, spacing_variance=NOTHING),
    "loading": Priors(loading=1.0, loading_variance=NOTHING),
    "curvature": Priors(curvature=NOTHING),
    "trend-error": Priors(trend_error=0.0),
    "labels-alone": Priors(related_odds=1e100),
    "reweighing": Priors(source_variance=1e-9),
    "warps": Priors(bend=1e9),
    "reach": Priors(reach=1e9),
    "lines": kernels(line=NOTHING),
    "smooth": kernels(smooth=NOTHING),
    "tanimoto": kernels(tanimoto=NOTHING),
    "rare-flags": kernels(rare_flag=1e-9),
    "relevances": kernels(relevance=1e-9),
}
