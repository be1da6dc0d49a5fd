"""The table of predictions: each row's own columns, then what is predicted of it."""

import numpy as np
import pandas as pd

from dentspec.data.read import Source
from dentspec.engines.names import unused
from dentspec.prediction.binding import outcomes
from dentspec.prediction.predictor import STATISTICS, Predictions, Question, summarised
from dentspec.prediction.rows import Rows
from dentspec.results.record import Record

_OWN = ("outcome", "quantity", "time", *STATISTICS)


def predict(record: Record, data: Source | None, outcome: str | None, question: Question) -> pd.DataFrame:
    rows, parts = Rows.of(record.model, data), []
    for name in outcomes(record.model, outcome):
        predictions = Predictions(rows, name, question, record.joint)
        chunks = list(predictions.chunks(predictions.affordable))
        for place, each in enumerate(predictions.wanted):
            found = summarised(np.concatenate([chunk[place] for chunk in chunks], axis=1)).iloc[predictions.bound.unit]
            about = pd.DataFrame({"outcome": name, "quantity": each.name, "time": each.time}, range(len(found)))
            parts.append(about.join(found.reset_index(drop=True)))
    table = _given(rows).join(pd.concat(parts).sort_index(kind="stable")).reset_index(drop=True)
    return table if len(question.times) else table.drop(columns="time")


def _given(rows: Rows) -> pd.DataFrame:
    """Where each row is in its file, and as text those of its columns that the model knows."""
    origin, fitted = rows.table.origin, rows.model.data
    columns: dict[str, object] = {origin.noun: origin.numbers[rows.kept]}
    modelled = {variable.name for variable in rows.model.variables}
    for header, fetch in rows.table.columns.items():
        if fitted.has(header) or header in modelled:
            texts = fetch().spellings
            name = unused(header, {*columns, *_OWN})
            columns[name] = pd.Series(np.array([*texts.labels, ""], dtype=object)[texts.codes[rows.kept]], dtype="str")
    return pd.DataFrame(columns)
