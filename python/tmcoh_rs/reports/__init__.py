"""The report of a sweep: one page that says which model and K to use, and its figures."""

from .figures import Figure, make_figures
from .methods import methods_paragraph
from .writing import report, warm_up

__all__ = ["Figure", "make_figures", "methods_paragraph", "report", "warm_up"]
