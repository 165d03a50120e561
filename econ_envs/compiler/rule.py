"""The `rule` decorator."""

from collections.abc import Callable
from typing import Any, TypeVar

import numpy as np
from numba.core.targetconfig import ConfigStack
from numba.extending import overload

from econ_envs.compiler.fingerprint import digest, fingerprint
from econ_envs.compiler.inlining import INLINED

__all__ = ["OPTIONS", "Function", "digest", "fingerprint", "is_rule", "rule", "wide"]

Function = TypeVar("Function", bound=Callable[..., Any])

# Without Numba's runtime a rule cannot allocate, so it counts no references and also runs on a GPU.
OPTIONS = {"_nrt": False, "error_model": "numpy"}
wide: Callable[[Any], int] = np.int64  # type: ignore[assignment]
"""An integer as 64 bits. In a rule, `int` keeps a narrow type, and each type compiles a callee again."""


def rule(function: Function) -> Function:
    """Mark a function or method as a rule, which Numba compiles for the CPU or the GPU.

    In a method, `self` is one world. Arrays lose their first axis, and an array with one value per world is
    read and assigned as a number. Called from Python, a rule is an ordinary function.

    A rule may use numbers, arrays, `math` and other rules, which it calls with positional arguments. Globals
    are read as constants when a batch is made. It cannot create arrays or Python objects, read
    `self.settings`, or call `super()`. A rule that does not compile raises `TypeError` when the batch is
    made.

    Args:
        function: The function or method.

    Returns:
        The same function.
    """
    function._is_rule = True  # type: ignore[attr-defined]
    _register(function, checked=False)
    _register(function, checked=True)
    return function


def is_rule(value: object) -> bool:
    return getattr(value, "_is_rule", False) is True


def _options(checked: bool) -> dict[str, Any]:
    """A hook has them too, because Numba compiles a callee again for a caller with other options."""
    return {"forceinline": True, "boundscheck": checked, **INLINED, **OPTIONS}


def _register(function: Callable[..., Any], checked: bool) -> None:
    """Numba does not pass `boundscheck` on to callees, so a rule has one form for each kind of caller."""

    @overload(function, jit_options=_options(checked), strict=False)
    def for_like_callers(*args: Any, **kwargs: Any) -> Any:
        caller_checks = getattr(ConfigStack.top_or_none(), "boundscheck", False)
        return function if bool(caller_checks) == checked else None
