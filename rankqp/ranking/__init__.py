"""What is known about the order of a table's rows."""

from rankqp.ranking.ranking import Ranking, aligned_sources, as_ranking, ranking_of, sources_of
from rankqp.ranking.sources import LONE_SOURCE, Sources

__all__ = [
    "LONE_SOURCE",
    "Ranking",
    "Sources",
    "aligned_sources",
    "as_ranking",
    "ranking_of",
    "sources_of",
]
