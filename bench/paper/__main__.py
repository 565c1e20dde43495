"""Repeats the tables and figures of Qu, Dai and Hu, and writes them to results/."""

import argparse
from functools import partial
from pathlib import Path

from bench import data
from bench.paper import figures, protocol, tables

SIZES = {"pollution": 10, "boston": 20, "california": 20}  # of the labels, and of the ranking

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("--data", type=Path, help="the folder of data sets: see docs/papers.md")
parser.add_argument("--trials", type=int, default=20)
parser.add_argument("--first-seed", type=int, default=0)
options = parser.parse_args()
seeds = range(options.first_seed, options.first_seed + options.trials)
results = Path("results")
results.mkdir(exist_ok=True)

draws = {
    name: partial(protocol.split, *data.read(options.data, name), n_train=size, p=size)
    for name, size in SIZES.items()
    if options.data
}
if not draws:
    print("No data folder was named (make paper DATA=folder), so only the sinc example runs.\n")
with (results / "paper-tables.md").open("w", encoding="utf-8") as file:
    for name, draw in ({"sinc": protocol.sinc} | draws).items():
        text = tables.table(name, draw, seeds)
        print(text, end="\n\n", flush=True)
        print(text, end="\n\n", file=file)
figures.sinc_fits(seeds[0]).savefig(results / "paper-figure-1.png")
figures.sinc_sweeps(seeds).savefig(results / "paper-figure-2.png")
if draws:
    figures.data_sweeps(draws, seeds).savefig(results / "paper-figure-3.png")
print(f"The tables and figures are in {results}/")
