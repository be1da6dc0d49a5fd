"""How much the group effects of a binary outcome stretch its coefficients.

With a row or two for each unit, the data fix each coefficient over this factor, and say little about the sd. Sampling
those quotients lets the sd move without every coefficient having to follow. Their priors are divided to match.
"""

from dataclasses import dataclass

from dentspec.graph.expr import ONE, Expr, Law

ATTENUATION = 0.346  # a normal effect with sd s flattens a logistic curve by about sqrt(1 + this * s^2)


@dataclass(frozen=True)
class Stretch:
    factor: Expr = ONE
    usual: float = 1.0  # its value at the rough estimates

    def divided(self, law: Law) -> Law:
        """The law of a variable over the factor. The last two arguments must be a location and a scale."""
        *shape, mean, sd = law.arguments
        return Law(law.name, (*shape, mean / self.factor, sd / self.factor))
