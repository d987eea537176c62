"""The pairwise preference study: asking people which of two similar topics is more coherent."""

from .analysis import Analysis
from .making import make_study
from .study import Study, open_study

__all__ = ["Analysis", "Study", "make_study", "open_study"]
