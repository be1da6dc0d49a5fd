"""The exposure study: 25 clusters of 200, an effect of 0.4, and a report with sensitivity 0.55 and specificity 0.95."""

import common
from studies import exposure as design

TRUTH = {
    "children": {"Intercept": 0.85, "exposed": design.EFFECT, "sd(state)": design.STATE_SD} | design.ON_CHILDREN,
    "exposed": {"Intercept": -1.5, "sd(state)": design.STATE_SD} | design.ON_EXPOSURE,
} | {name: {"sensitivity": rates[0], "specificity": rates[1]} for name, rates in design.REPORTS.items()}
FITS = {name: common.SPECS / f"exposure_{name.replace(' ', '_')}.dspec" for name in ("naive", "one test", "two tests")}

if __name__ == "__main__":
    options = common.parser(__doc__, 50).parse_args()
    settings = {"data": design.simulate(5000), "match": "children.report1=children.exposed", "engine": "nuts"}
    found = common.study("exposure", options, FITS["two tests"], TRUTH, FITS, **settings).table
    common.table(
        ["Fitted", "Mean", "Bias", "SD", "Coverage", "Unconverged / failed"],
        [
            [
                row["spec"],
                f"{row['mean']:.3f}",
                common.with_error(row, "bias"),
                f"{row['sd']:.3f}",
                common.with_error(row, "coverage", 2),
                f"{row['unconverged']} / {row['failed']}",
            ]
            for row in found[found["truth_of"] == "children.exposed"].to_dict("records")
        ],
    )
