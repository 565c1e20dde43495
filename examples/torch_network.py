"""A small PyTorch network, trained on a few labels and every pair of a long ranking.

The data is synthetic: Friedman's first function, with 2,000 rows ranked and 30 of them measured.
"""

import torch
from sklearn.datasets import make_friedman1

from rankqp import Ranking
from rankqp.torch import pairwise_loss

MARGIN = 0.2  # in standard deviations of the labels


def trained(X: torch.Tensor, y: torch.Tensor, ranking: Ranking) -> torch.nn.Module:
    """y is standardised, and belongs to the first rows of X."""
    torch.manual_seed(0)
    network = torch.nn.Sequential(
        torch.nn.Linear(X.shape[1], 32),
        torch.nn.Tanh(),
        torch.nn.Linear(32, 1),
        torch.nn.Flatten(0),
    )
    optimiser = torch.optim.Adam(network.parameters(), lr=0.01, weight_decay=0.003)
    for _ in range(1000):
        scores = network(X)
        loss = torch.nn.functional.mse_loss(scores[: len(y)], y)
        loss = loss + 2 * pairwise_loss(scores, ranking, loss="logistic", margin=MARGIN)
        optimiser.zero_grad()
        loss.backward()
        optimiser.step()
    return network


def main() -> None:
    X, target = (torch.tensor(a).float() for a in make_friedman1(3000, noise=1, random_state=0))
    X, y = (X - X.mean(0)) / X.std(0), target[:30]
    rankings = {
        "labels alone": Ranking.from_orders([], 2000),
        "with the ranking": Ranking.from_scores(target[:2000].numpy()),
    }
    for name, ranking in rankings.items():
        network = trained(X[:2000], (y - y.mean()) / y.std(), ranking)
        predicted = y.mean() + y.std() * network(X[2000:]).detach()
        print(f"Test error, {name}: {torch.mean((predicted - target[2000:]) ** 2):.2f}")


if __name__ == "__main__":
    main()
