"""What is known about the order of a table's rows."""

from rankqp.ranking.ranking import Ranking, aligned_sources, as_ranking, ranking_of, sources_of
from rankqp.ranking.sources import LONE_SOURCE, Reading, Sources

__all__ = [
    "LONE_SOURCE",
    "Ranking",
    "Reading",
    "Sources",
    "aligned_sources",
    "as_ranking",
    "ranking_of",
    "sources_of",
]
