"""Colours that readers with a colour-vision deficiency can tell apart."""

from itertools import cycle, islice

MUTED = "#57606a"
INK = "#1c2128"
GREY = "#8a919a"

# Okabe and Ito's set, with its faint yellow last, and then five of Paul Tol's muted set.
_COLOURS = (
    "#0072b2",
    "#e69f00",
    "#009e73",
    "#cc79a7",
    "#d55e00",
    "#56b4e9",
    "#332288",
    "#999933",
    "#882255",
    "#44aa99",
    "#aa4499",
    "#f0e442",
)


def palette(n: int = len(_COLOURS)) -> list[str]:
    """`n` colours for categories. After the twelfth they repeat."""
    return list(islice(cycle(_COLOURS), n))
