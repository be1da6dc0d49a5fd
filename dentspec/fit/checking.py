"""`Fit.checks` and `Fit.sensitivity`."""

import pandas as pd

from dentspec.errors import DentspecError
from dentspec.results.record import Record


class Checking(Record):
    def checks(self) -> pd.DataFrame:
        """Posterior predictive checks, one in each row. `value` is a Bayesian p-value."""
        from dentspec.criticism.checks import checks

        self._require_data()
        return checks(self)

    def sensitivity(self) -> pd.DataFrame:
        """How much each parameter depends on the priors and on the data, by power scaling."""
        from dentspec.criticism.sensitivity import sensitivity

        self._require_data()
        return sensitivity(self)

    def _require_data(self) -> None:
        """An empty table would read as a clean bill of health."""
        _ = self.joint  # which refuses a fit of format 1
        if self.prior_only:
            raise DentspecError("this fit did not use its data, so there is nothing to check", hint="fit it to them")
