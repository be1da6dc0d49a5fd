"""Simulation studies: scenarios by fitted specs by replicates. Calling `dentspec.study(...)` runs one."""

import sys
from types import ModuleType
from typing import Any


class _Callable(ModuleType):
    """Importing this package would hide a function of the same name."""

    def __call__(self, *arguments: Any, **options: Any) -> Any:
        from dentspec.study.run import study

        return study(*arguments, **options)


sys.modules[__name__].__class__ = _Callable
