"""The JavaScript engine that draws charts ends its process if it is short of address space."""

import subprocess
import sys
from functools import cache

from ..errors import InputError
from ..machine import address_space_limit

_TRIAL = """
import resource, vl_convert
resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
vl_convert.vegalite_to_svg({"mark": "point"})
"""


def require_renderer() -> None:
    """Refuse to draw under a limit that the engine cannot start in, as some clusters set."""
    if (limit := address_space_limit()) is not None and not _starts_within(limit):
        raise InputError(
            "charts and pages cannot be drawn under this limit on virtual memory (ulimit -v is "
            f"{limit / 1e9:,.1f} GB); draw them where there is none. A sweep's fits and scores "
            "are kept, and `tmcoh report` draws its report"
        )


@cache
def _starts_within(limit: int) -> bool:
    trial = subprocess.run([sys.executable, "-c", _TRIAL], capture_output=True, check=False)
    return trial.returncode == 0
