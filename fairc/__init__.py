"""fairc: a compiler and verifier for the fairness of classifiers.

>>> program = fairc.compile(model, rows, sensitive="sex")
>>> fairc.verify(program, epsilon=0.2).verdict
'unfair'
"""

from importlib import import_module as _import_module
from typing import TYPE_CHECKING

from fairc.audit.result import AuditResult
from fairc.errors import FaircError
from fairc.search.repair_result import RepairResult
from fairc.search.result import SearchResult
from fairc.stress.result import StressResult
from fairc.subgroups.result import SubgroupsResult
from fairc.verify.result import VerifyResult

__version__ = "0.1.0"

__all__ = [
    "AuditResult",
    "FaircError",
    "NotFairError",
    "Program",
    "RepairResult",
    "SearchResult",
    "StressResult",
    "SubgroupsResult",
    "VerifyResult",
    "__version__",
    "assert_fair",
    "audit",
    "compile",
    "load",
    "repair",
    "search",
    "stress",
    "subgroups",
    "verify",
]

# These load on first use, so that a command pays only for the libraries that it needs.
_HOMES = {
    "NotFairError": "fairc.gate",
    "Program": "fairc.program",
    "assert_fair": "fairc.gate",
    "audit": "fairc.auditor",
    "compile": "fairc.compiler",
    "load": "fairc.program",
    "repair": "fairc.repairer",
    "search": "fairc.searcher",
    "stress": "fairc.stresser",
    "subgroups": "fairc.discoverer",
    "verify": "fairc.verifier",
}

if TYPE_CHECKING:
    from fairc.auditor import audit
    from fairc.compiler import compile
    from fairc.discoverer import subgroups
    from fairc.gate import NotFairError, assert_fair
    from fairc.program import Program, load
    from fairc.repairer import repair
    from fairc.searcher import search
    from fairc.stresser import stress
    from fairc.verifier import verify
else:
    # Python binds a package to its parent once, at its first import. That happened above, so
    # from here on the names are free for the functions.
    for _name in _HOMES:
        globals().pop(_name, None)

    def __getattr__(name: str) -> object:
        if name not in _HOMES:
            raise AttributeError(f"module 'fairc' has no attribute {name!r}")
        globals()[name] = value = getattr(_import_module(_HOMES[name]), name)
        return value

    def __dir__() -> list[str]:
        return __all__
