import pickle

import numpy as np
import pytest

from dentspec.dental import numbering
from dentspec.dental.chart import ChartError
from dentspec.dental.surfaces import SITES, SURFACES, to_site, to_surface


def read(function, labels, *options):
    return function(np.arange(len(labels)), tuple(labels), *options).tolist()


def test_universal_corners_of_each_quadrant():
    chart = {"1": 18, "8": 11, "9": 21, "16": 28, "17": 38, "24": 31, "25": 41, "32": 48}
    chart |= {"A": 55, "E": 51, "F": 61, "J": 65, "K": 75, "O": 71, "P": 81, "t": 85}
    assert read(numbering.to_fdi, chart, "universal") == list(chart.values())


def test_padded_and_decimal_numbers():
    assert read(numbering.to_fdi, ["03", "3.0", " 30 "], "universal") == [16, 16, 46]


@pytest.mark.parametrize(
    ("system", "label"),
    [("fdi", label) for label in ("19", "10", "56", "91", "1", "A", "11.5", "")]
    + [("universal", label) for label in ("0", "33", "U", "-1")],
)
def test_impossible_teeth_name_their_rows(system, label):
    with pytest.raises(ChartError, match="unknown tooth") as caught:
        numbering.to_fdi(np.array([0, 1, 0, 1]), ("11", label), system)
    assert caught.value.rows.tolist() == [1, 3]


def test_unused_labels_are_ignored_and_blanks_refused():
    assert numbering.to_fdi(np.array([1]), ("99", "11"), "fdi").tolist() == [11]
    with pytest.raises(ChartError, match="blank") as caught:
        numbering.to_fdi(np.array([0, -1]), ("11",), "fdi")
    assert pickle.loads(pickle.dumps(caught.value)).rows.tolist() == [1]


@pytest.mark.parametrize(
    ("fdi", "anatomy", "position"),
    [
        (18, "upper right molar permanent", 0),
        (11, "upper right incisor permanent", 7),
        (23, "upper left canine permanent", 10),
        (35, "lower left premolar permanent", 12),
        (44, "lower right premolar permanent", 4),
        (54, "upper right molar primary", 4),
        (62, "upper left incisor primary", 9),
        (75, "lower left molar primary", 12),
        (83, "lower right canine primary", 5),
    ],
)
def test_anatomy(fdi, anatomy, position):
    tooth = np.array([fdi])
    assert " ".join(levels[code(tooth)[0]] for code, levels in numbering.FACTORS.values()) == anatomy
    assert numbering.arch_position(tooth)[0] == position


def test_surface_spellings():
    spellings = "b F Buccal FACIAL labial l p lingual palatal m mesial D distal o Occlusal"
    assert "".join(SURFACES[code] for code in read(to_surface, spellings.split())) == "BBBBBLLLLMMDDOO"
    with pytest.raises(ChartError, match="unknown surface 'MB'"):
        read(to_surface, ["MB"])


def test_site_spellings():
    assert [SITES[code] for code in read(to_site, ["mb", "DL", "B"])] == ["MB", "DL", "B"]
    with pytest.raises(ChartError, match="recode"):
        read(to_site, ["MP"])
