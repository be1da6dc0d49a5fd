"""Short model files for dental data, compiled to readable JAGS and NIMBLE code and fitted."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from dentspec.api import Model, load, parse
    from dentspec.errors import DentspecError, DentspecWarning
    from dentspec.fit import Fit, open_fit
    from dentspec.fit.comparing import compare
    from dentspec.studies.run import study

__all__ = ["DentspecError", "DentspecWarning", "Fit", "Model", "compare", "load", "open_fit", "parse", "study"]

# Imported on first use: an engine's workers import this package too, and need none of these.
_HOMES = dict.fromkeys(("Model", "load", "parse"), "api") | dict.fromkeys(("Fit", "open_fit"), "fit")
_HOMES |= {"compare": "fit.comparing", "study": "studies.run"}


def __getattr__(name: str) -> Any:
    if name not in __all__:
        raise AttributeError(f"module 'dentspec' has no attribute {name!r}")
    return getattr(import_module(f"dentspec.{_HOMES.get(name, 'errors')}"), name)


def __dir__() -> list[str]:
    return __all__
