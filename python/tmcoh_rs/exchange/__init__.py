"""Handing models to other tools, and taking them from Mallet."""

from .formats import export
from .mallet_state import load_mallet_state
from .pyldavis import pyldavis_arrays

__all__ = ["export", "load_mallet_state", "pyldavis_arrays"]
