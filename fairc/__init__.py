"""fairc: a compiler and verifier for the fairness of classifiers.

>>> program = fairc.compile(model, rows, sensitive="sex")
>>> fairc.verify(program, epsilon=0.2).verdict
'unfair'
"""

from importlib import import_module as _import_module
from typing import TYPE_CHECKING

from fairc.audit.result import AuditResult
from fairc.errors import FaircError
from fairc.search.repair.result import RepairResult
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
    "NotFairError": "fairc.api.gate",
    "Program": "fairc.program",
    "assert_fair": "fairc.api.gate",
    "audit": "fairc.api.auditor",
    "compile": "fairc.api.compiler",
    "load": "fairc.program",
    "repair": "fairc.api.repairer",
    "search": "fairc.api.searcher",
    "stress": "fairc.api.stresser",
    "subgroups": "fairc.api.discoverer",
    "verify": "fairc.api.verifier",
}

if TYPE_CHECKING:
    from fairc.api.auditor import audit
    from fairc.api.compiler import compile
    from fairc.api.discoverer import subgroups
    from fairc.api.gate import NotFairError, assert_fair
    from fairc.api.repairer import repair
    from fairc.api.searcher import search
    from fairc.api.stresser import stress
    from fairc.api.verifier import verify
    from fairc.program import Program, load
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
