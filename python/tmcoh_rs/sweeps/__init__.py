"""Fitting every model at many K, and choosing among them."""

from .costs import Estimate
from .grid import FitKey
from .recommendation import Recommendation
from .run import Run, open_run
from .sweeping import estimate_sweep, sweep

__all__ = ["Estimate", "FitKey", "Recommendation", "Run", "estimate_sweep", "open_run", "sweep"]
