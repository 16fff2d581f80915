"""The output folder as a static site: an index, the latest report, and a status and a badge for each domain."""

from reportgen.site.memory import MEMORY
from reportgen.site.publishing import is_own_file, merged, publish

__all__ = ["MEMORY", "is_own_file", "merged", "publish"]
