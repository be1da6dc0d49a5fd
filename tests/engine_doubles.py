"""A sampler that follows a script, so that the driver can be shown draws that no healthy model gives.

It stands in a module of its own because worker processes import it by name.
"""

import os
import signal
import time
from dataclasses import dataclass

import numpy as np
from engine_programs import drawn, program

from dentspec.engines import jags
from dentspec.engines.chains import Chunk
from dentspec.graph.expr import Ref
from dentspec.graph.program import Output


@dataclass
class Scripted:
    """Independent standard normal draws, unless told otherwise."""

    transient: int = 0  # sweeps during which each chain sits far from the others
    counts: bool = False  # each draw is its sweep's number
    diverges_at: int = -1
    compile_seconds: float = 0
    sweep_seconds: float = 0
    fate: str = ""  # what happens at sweep 50: "interrupt", "killed" or "bug"

    def chain(self, start, seed, warmup):
        print("noise from a library")
        if self.compile_seconds and self.fate == "interrupt":
            os.kill(os.getppid(), signal.SIGINT)
        time.sleep(self.compile_seconds)
        return ScriptedChain(self, np.random.default_rng(seed), float(start["x"]))


@dataclass
class ScriptedChain:
    script: Scripted
    rng: np.random.Generator
    start: float
    done: int = 0

    def warm(self, sweeps):
        pass

    def advance(self, sweeps, snapshots):
        script, numbers = self.script, np.arange(self.done, self.done + sweeps)
        if self.done >= 50 and script.fate:
            self._meet(script.fate)
        self.done += sweeps
        time.sleep(script.sweep_seconds * sweeps)
        draws = numbers if script.counts else self.rng.normal(size=sweeps) + self.start * (numbers < script.transient)
        return Chunk(draws[:, None].astype(float), {}, {"diverging": numbers == script.diverges_at})

    def _meet(self, fate):
        if fate == "bug":
            raise ZeroDivisionError("the engine's own fault")
        if fate == "interrupt":
            time.sleep(0.2)
        os.kill(*((os.getppid(), signal.SIGINT) if fate == "interrupt" else (os.getpid(), signal.SIGKILL)))
        time.sleep(60)


def scripted(monkeypatch, **script):
    """A program of one unknown, which the "jags" engine now samples by this script."""
    monkeypatch.setattr(jags, "sampler", lambda task: Scripted(**script))
    nodes, outputs = [drawn(Ref("x"), "normal", 0, 1)], [Output("x", None, Ref("x"))]
    return program(nodes, {}, outputs, lambda rng: {"x": np.array(rng.normal(0, 50))})
