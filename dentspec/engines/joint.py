"""Draws of everything at once, under the names that users know, so that they outlive the plan that made them."""

import io
import json
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from dentspec.arrays import Array
from dentspec.engines.driver import Part
from dentspec.engines.units import spread

_FEWEST, _MOST = 200, 4000  # draws
_VALUES = 8_000_000

type Values = dict[str, Array]  # one draw: a number for each parameter, and an array for each per-unit quantity


@dataclass(frozen=True, eq=False)
class JointDraws:
    """Evenly spaced draws, chain after chain. A per-unit array has the units in the order of their level."""

    chains: int
    parameters: dict[str, Array]  # by draw
    units: dict[str, Array]  # draw by unit

    def __len__(self) -> int:
        return len(next(iter(self.parameters.values())))

    def __getitem__(self, draw: int) -> Values:
        return {name: values[draw] for name, values in (self.parameters | self.units).items()}

    def to_bytes(self) -> bytes:
        index = json.dumps({"chains": self.chains, "parameters": list(self.parameters), "units": list(self.units)})
        scalars = np.stack(list(self.parameters.values()))
        np.savez(content := io.BytesIO(), np.array(index), scalars, *self.units.values())
        return content.getvalue()

    @classmethod
    def from_bytes(cls, content: bytes) -> Self:
        text, scalars, *arrays = np.load(io.BytesIO(content)).values()
        index = json.loads(str(text))
        parameters, units = zip(index["parameters"], scalars, strict=True), zip(index["units"], arrays, strict=True)
        return cls(index["chains"], dict(parameters), dict(units))

    def thinned(self, most: int) -> "JointDraws":
        """About `most` of them, as many from each chain."""
        length = len(self) // self.chains
        taken = (length * np.arange(self.chains)[:, None] + spread(length, max(most // self.chains, 1))).ravel()
        parameters, units = (
            {name: values[taken] for name, values in kind.items()} for kind in (self.parameters, self.units)
        )
        return JointDraws(self.chains, parameters, units)


def joint_draws(parts: Sequence[Part]) -> JointDraws:
    """The parts have the same outputs, and equal numbers of snapshots."""
    program = parts[0].program
    sampled = [output for output in program.unit_outputs if output.reading in ("value", "category")]
    chains, length = parts[0].draws.snapshot_outputs.shape[:2]
    wanted = np.clip(_VALUES // max(sum(len(output.positions) for output in sampled), 1), _FEWEST, _MOST)
    taken = spread(length, max(int(wanted) // (chains * len(parts)), 1))

    def pooled(each: list[Array]) -> Array:
        together = np.concatenate([values[:, taken] for values in each], axis=1)
        return together.reshape(-1, *together.shape[2:])

    outputs = pooled([part.draws.snapshot_outputs for part in parts])
    units = {
        output.name: pooled([part.draws.snapshots[output.node] for part in parts])[:, output.positions]
        for output in sampled
    }
    return JointDraws(chains, {output.name: outputs[:, k] for k, output in enumerate(program.outputs)}, units)
