"""The manual's examples run, its links lead somewhere, and its signatures are the real ones."""

import inspect
import re
import runpy
from operator import attrgetter
from pathlib import Path

import matplotlib
import pytest
from matplotlib import pyplot

import rankqp

ROOT = Path(__file__).parent.parent
PAGES = sorted([*ROOT.glob("*.md"), *ROOT.glob("docs/*.md")])
matplotlib.use("agg")


def blocks(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```", page.read_text("utf-8"), re.S | re.M)


@pytest.mark.filterwarnings("ignore::ResourceWarning", "ignore::DeprecationWarning:distributed")
@pytest.mark.parametrize("page", [p for p in PAGES if blocks(p, "python")], ids=attrgetter("name"))
def test_examples_run(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    names = {}
    exec(compile("".join(blocks(page, "python")), page.name, "exec"), names)
    pyplot.close("all")
    assert names["model"].n_features_in_ > 0


def test_links_lead_to_files():
    for page in PAGES:
        for target in re.findall(r"\]\((?!http|#)([^)#]+)", page.read_text("utf-8")):
            assert (page.parent / target).exists(), f"{page.name} links to {target}"


def test_the_reference_gives_every_public_signature():
    listed = " ".join("".join(blocks(ROOT / "docs/reference.md", "text")).split())
    names = [
        name
        for name in rankqp.__all__
        if name not in ("Ranking", "Posterior", "Solution", "metrics", "exceptions")
    ]
    names += [
        f"{part}.{name}" for part in ("metrics", "plot") for name in getattr(rankqp, part).__all__
    ]
    for name in names:
        parameters = inspect.signature(attrgetter(name)(rankqp)).parameters.values()
        bare = inspect.Signature([p.replace(annotation=p.empty) for p in parameters])
        assert f"{name}{bare}".replace("'", '"') in listed


def test_the_ranking_lowers_the_error_in_the_demo(capsys):
    runpy.run_path(str(ROOT / "examples" / "demo.py"), run_name="__main__")
    printed = re.findall(r"(?:alone|more|ranking):? +([\d.]+)", capsys.readouterr().out)
    without, with_ranking = map(float, printed)
    assert with_ranking < 0.9 * without


def test_the_campaign_finds_more_than_its_score_alone(tmp_path, capsys):
    runpy.run_path(str(ROOT / "examples" / "campaign.py"))["main"](str(tmp_path / "found.png"))
    ours, by_score = map(int, re.findall(r"found (\d+)", capsys.readouterr().out))
    assert ours > by_score
    assert (tmp_path / "found.png").stat().st_size


def test_the_systems_intervals_hold_what_rating_every_text_would_give(tmp_path, capsys):
    runpy.run_path(str(ROOT / "examples" / "systems.py"))["main"](str(tmp_path / "board.png"))
    rows = [[*map(float, line.split()[1:])] for line in capsys.readouterr().out.splitlines()[1:]]
    assert sum(low <= truth <= high for _, low, high, _, truth in rows) >= 6
    assert sum(chance for *_, chance, _ in rows) == pytest.approx(1, abs=0.03)
    assert (tmp_path / "board.png").stat().st_size
