"""A spec bound to its data."""

from dataclasses import dataclass

from dentspec.data.columns import Level
from dentspec.data.dataset import Dataset
from dentspec.errors import Caution
from dentspec.model.parameter import Parameter
from dentspec.model.predictor import Predictor
from dentspec.model.quantity import Quantity
from dentspec.model.sites import SiteGraph
from dentspec.model.variable import Variable
from dentspec.syntax.spec import Relation, Spec


@dataclass(frozen=True, eq=False)
class BoundModel:
    spec: Spec
    data: Dataset
    relations: list[Relation]  # as written, then those that `impute` stands for
    levels: list[Level]  # finest first
    variables: list[Variable]  # each after those that it depends on
    parameters: list[Parameter]
    quantities: list[Quantity]
    notes: list[str]
    cautions: list[Caution]
    graphs: list[SiteGraph]

    @property
    def predictors(self) -> list[Predictor]:
        return [predictor for variable in self.variables for predictor in variable.family.predictors]

    @property
    def has_cut(self) -> bool:
        return any(variable.family.cut for variable in self.variables)
