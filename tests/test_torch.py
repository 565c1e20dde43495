"""rankqp.torch. `make test-torch` installs PyTorch and runs these."""

import runpy
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import reference
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose

import rankqp
from rankqp import Ranking
from rankqp.exceptions import NoPairsWarning

torch = pytest.importorskip("torch")
pairwise_loss = rankqp.torch.pairwise_loss
logistic = partial(pairwise_loss, loss="logistic")
LOSSES = ["hinge", "logistic", "listwise"]


def batch(rng, shape=(4, 7)):
    """Scores, and tied targets with padding and an empty list."""
    targets = np.where(rng.random(shape) < 0.2, np.nan, rng.integers(0, 4, shape))
    targets[1:2] = np.nan
    return torch.tensor(rng.normal(size=shape), requires_grad=True), torch.tensor(targets)


def gradient(value, scores):
    return torch.autograd.grad(value, scores)[0]


@given(
    st.integers(0, 2**32),
    st.sampled_from(LOSSES),
    st.sampled_from(reference.WEIGHTINGS),
    st.tuples(st.integers(0, 5), st.sampled_from([0, 2, 3, 9, 40])),
)
def test_it_equals_the_definition(seed, loss, weighting, shape):
    scores, targets = batch(np.random.default_rng(seed), shape)
    f, y, group = scores.detach().numpy().ravel(), targets.numpy().ravel(), np.indices(shape)[0]
    if loss == "listwise":
        terms = reference.choices(y, group.ravel(), weighting)
        expected, total = reference.listwise_loss(f, terms, 0.7), sum(t[2] for t in terms)
    else:
        pairs = reference.score_pairs(y, group.ravel(), weighting)
        expected, total = reference.pair_loss(f, pairs, loss, 0.7), pairs[2].sum()
    options = {"loss": loss, "margin": 0.7, "weighting": weighting}
    ranking = Ranking.from_scores(y, group=group.ravel())
    for each in (targets, targets.numpy(), ranking):
        for reduction, divisor in {"sum": 1, "mean": total or 1}.items():
            value = pairwise_loss(scores, each, reduction=reduction, **options)
            assert value.item() == pytest.approx(expected[0] / divisor)
            assert_allclose(gradient(value, scores).ravel(), expected[1] / divisor, atol=1e-12)
    assert rankqp.pairwise_loss(f, ranking, **options)[0] == pytest.approx(expected[0])


@pytest.mark.parametrize("weighting", reference.WEIGHTINGS)
@pytest.mark.parametrize("loss", ["logistic", "listwise"])
def test_gradcheck(rng, loss, weighting):
    scores, targets = batch(rng)
    value = partial(pairwise_loss, ranking=targets, loss=loss, weighting=weighting)
    assert torch.autograd.gradcheck(value, scores)


@pytest.mark.parametrize("dtype", ["float16", "bfloat16", "float32", "float64"])
def test_any_dtype_and_strides(rng, dtype):
    scores, targets = (each.detach().to(getattr(torch, dtype)) for each in batch(rng))
    exact, strided = scores.double().requires_grad_(), scores.T.contiguous().T.requires_grad_()
    value, expected = logistic(strided, targets.T.contiguous().T), logistic(exact, targets.double())
    torch.testing.assert_close(value, expected.to(scores.dtype))
    torch.testing.assert_close(gradient(value, strided), gradient(expected, exact).to(scores.dtype))
    assert logistic(scores[0, ::2], [3, 2, 1, 0]) == logistic(scores[:1, ::2], [[3, 2, 1, 0]])


@pytest.mark.parametrize(
    "targets",
    [
        pd.Series(pd.Categorical(["mid", "low", "high", None], ["low", "mid", "high"], True)),
        np.ma.array([2.0, 1, 3, -1], mask=[0, 0, 0, 1]),
        [2, 1, 3, None],
        torch.tensor([2, 1, 3]) + 2**60,
    ],
    ids=["grades", "masked", "None", "large"],
)
def test_targets_are_read_as_scores_are(targets):
    scores = torch.arange(len(targets), dtype=torch.float32)
    assert logistic(scores, targets) == logistic(scores[:3], torch.tensor([2.0, 1, 3]))


def test_a_loss_scale_saves_a_gradient_too_small_for_half():
    scores = torch.tensor([20.0, 0], dtype=torch.float16, requires_grad=True)
    found = gradient(2**15 * logistic(scores, torch.tensor([1, 0])), scores)
    assert found[1].item() == pytest.approx(2**15 * np.exp(-20), rel=1e-2)


@pytest.mark.parametrize("bad", [np.nan, np.inf, -np.inf])
@pytest.mark.parametrize("loss", LOSSES)
def test_only_a_padded_score_may_be_other_than_finite(loss, bad):
    scores, targets = torch.tensor([0.3, bad, 0.1], requires_grad=True), [1, np.nan, 0]
    for ranking in (targets, Ranking.from_scores(targets)):
        value = pairwise_loss(scores, ranking, loss=loss)
        assert value == pairwise_loss(scores[::2], [1, 0], loss=loss)
        assert gradient(value, scores)[1] == 0
    for ranking in ([1, 2, 0], [0, 0, 0], Ranking.from_scores([1, 2, 0])):
        value = pairwise_loss(scores, ranking, loss=loss)
        assert value.isnan()
        assert gradient(value, scores).isnan().all()


def test_a_second_derivative_is_refused(rng):
    scores, targets = batch(rng)
    value = logistic(scores, targets) + scores.square().sum()
    (first,) = torch.autograd.grad(value, scores, create_graph=True)
    with pytest.raises(RuntimeError, match="no second derivative"):
        first.sum().backward()


@pytest.mark.filterwarnings("ignore:.*torch.jit.script_method", "ignore:The .grad attribute")
def test_autocast_and_compile(rng):
    X, targets = torch.tensor(rng.normal(size=(4, 7, 3))).float(), batch(rng)[1]
    weights = torch.ones(3, 1, requires_grad=True)

    def step(weights):
        return 2 * logistic((X @ weights).squeeze(-1), targets)

    expected = gradient(step(weights), weights)
    compiled = torch.compile(step, backend="aot_eager")
    torch.testing.assert_close(gradient(compiled(weights), weights), expected)
    with torch.autocast("cpu"):
        value = step(weights)
    assert value.dtype == torch.bfloat16
    torch.testing.assert_close(gradient(value, weights), expected, rtol=0.05, atol=0.01)


@pytest.mark.parametrize(
    ("scores", "ranking", "options", "message"),
    [
        (torch.zeros(3), [1, 2], {}, r"ranking has shape \(2,\), but scores has \(3,\)"),
        (
            torch.zeros(2, 2),
            Ranking.from_scores([1, 2]),
            {},
            "ranking has 2 rows, but scores has 4",
        ),
        (torch.zeros(2, 2, 2), None, {}, "scores must be .rows. or .lists, length."),
        (torch.arange(2), [1, 2], {}, "scores must be a tensor of floats, not Tensor torch.int64"),
        (torch.zeros(2), [1, 2], {"reduction": "none"}, "reduction must be one of"),
    ],
)
def test_bad_input_is_named(scores, ranking, options, message):
    with pytest.raises((ValueError, TypeError), match=message):
        logistic(scores, ranking, **options)


def test_a_column_of_scores_is_pointed_out():
    with pytest.warns(NoPairsWarning, match="lists of one"):
        assert logistic(torch.zeros(5, 1), torch.arange(5)[:, None]) == 0


def test_the_ranking_lowers_the_error_in_the_example(capsys):
    runpy.run_path(
        str(Path(__file__).parents[1] / "examples/torch_network.py"), run_name="__main__"
    )
    alone, ranked = (float(line.split()[-1]) for line in capsys.readouterr().out.splitlines())
    assert ranked < alone / 4
