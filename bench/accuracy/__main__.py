"""The figures in docs/accuracy.md, which also describes the data folder."""

import argparse
import warnings
from pathlib import Path

from bench.accuracy import decisions, field, practice, simulated
from bench.accuracy.ablation import WITHOUT
from bench.accuracy.summary import print_scenario
from rankqp import RankPriorRegressor

scenarios = field.SCENARIOS | practice.SCENARIOS | decisions.SCENARIOS
TRIALS = dict.fromkeys([*practice.SCENARIOS, *decisions.SCENARIOS], 12) | {
    "labels-1000": 3,
    "arena": 40,
}
parts = [*scenarios, *simulated.PARTS]
parser = argparse.ArgumentParser(prog="python -m bench.accuracy", description=__doc__)
parser.add_argument("parts", nargs="*", metavar="PART", help=", ".join(parts))
parser.add_argument("--data", type=Path, metavar="DIR", help="a folder of CSV files")
parser.add_argument("--trials", type=int, metavar="N", help="by default, as in the manual")
parser.add_argument("--first-seed", type=int, default=0, metavar="N")
parser.add_argument("--without", choices=WITHOUT, help="a part of the model to switch off")
options = parser.parse_args()
if unknown := [part for part in options.parts if part not in parts]:
    parser.error(f"no part is named {unknown[0]!r}; choose from {', '.join(parts)}")
if (options.trials is not None and options.trials < 1) or options.first_seed < 0:
    parser.error("--trials must be at least 1, and --first-seed at least 0")
if options.data is None:
    print("No --data folder: using scikit-learn's diabetes data and synthetic data only.")
elif not any(options.data.rglob("*.csv")):
    parser.error(f"{options.data} has no .csv file")

warnings.simplefilter("ignore", UserWarning)  # the trials are meant to be awkward
if options.without:
    RankPriorRegressor._priors = WITHOUT[options.without]
for part in options.parts or parts:
    n_trials = options.trials or TRIALS.get(part, 20 if part in scenarios else 30)
    seeds = range(options.first_seed, options.first_seed + n_trials)
    if part in scenarios:
        print_scenario(part, *scenarios[part], options.data, seeds)
    else:
        simulated.PARTS[part](simulated.read_tables(options.data), seeds)
