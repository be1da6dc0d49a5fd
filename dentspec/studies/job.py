"""All that a process needs to run any replicate of a study. It names no file, so it can cross to another machine."""

from dataclasses import dataclass, field
from hashlib import sha256
from importlib.metadata import version

from dentspec.data.archive import Archive, Stored
from dentspec.engines.settings import Settings
from dentspec.plan.planner import Engine
from dentspec.simulation.design import Design
from dentspec.simulation.truth import Truth
from dentspec.simulation.visits import Visits
from dentspec.syntax.spec import Spec


@dataclass(frozen=True, eq=False)
class Fitted:
    """A spec to fit to every replicate."""

    name: str
    spec: Spec
    edges: dict[str, Stored]  # its own tables of edges
    engine: Engine = "jags"
    settings: Settings = field(default_factory=Settings)  # the seed is the replicate's
    pairs: dict[str, str] = field(default_factory=dict)  # for each of its parameters that has a true value, whose


@dataclass(frozen=True, eq=False)
class Job:
    design: Design
    visits: Visits | None
    scenarios: dict[str, Truth | None]  # None draws the truth from the prior
    fits: list[Fitted]
    seed: int
    version: str = field(default_factory=lambda: version("dentspec"))

    @property
    def prior(self) -> bool:
        return None in self.scenarios.values()

    def fingerprint(self) -> dict[str, str]:
        """A digest of each input that a replicate's result depends on, under the words that a message calls it by."""
        truths = [
            truth and (sorted(truth.parameters.items()), {name: each.tolist() for name, each in truth.atoms.items()})
            for truth in self.scenarios.values()
        ]
        parts = {
            "the spec": self.design.spec.text,
            "the design": Archive(self.design.tables).to_bytes(),
            "the visits": self.visits,
            "the true values": truths,
            "the fitted specs": [(fit.spec.text, Archive(fit.edges).to_bytes()) for fit in self.fits],
            "the sampling settings": [(fit.engine, fit.settings) for fit in self.fits],
            "the matched names": [fit.pairs for fit in self.fits if self.prior],
            "the seed": self.seed,
            "the version of dentspec": self.version,
        }
        return {what: sha256(repr(part).encode()).hexdigest()[:32] for what, part in parts.items()}
