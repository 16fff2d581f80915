import csv
import io

from hypothesis import given
from hypothesis import strategies as st

from reportgen.config.scoring import Scoring, Thresholds
from reportgen.model import Reliance
from reportgen.model.cards import DIMENSIONS, Card, Health, Measure
from reportgen.render.spreadsheet import as_csv
from reportgen.scores import blend
from reportgen.scores.alerts import alerts

scores = st.integers(0, 10**6).map(lambda n: n / 10**4) | st.sampled_from([100.0, 99.9999, 79.999, 80.0, 59.996])
measures = st.builds(Measure, st.sampled_from(DIMENSIONS), st.just("m"), scores, caps=st.booleans())
some = st.lists(measures, min_size=1, max_size=8)


def made(found, reliance=Reliance.RELIABLE):
    return blend.card("t", "t", found, reliance, (0, 0), Scoring())


@given(some, st.sampled_from(Reliance))
def test_a_card_never_hides_a_fault(found, reliance):
    card, lowest = made(found, reliance), min(measure.score for measure in found)
    assert lowest - 0.011 <= card.score <= max(measure.score for measure in found) + 0.011
    assert (card.score == 100) == (lowest == 100) == (blend.shown(card.score) == "100%")
    assert abs(card.weakest.score - lowest) < 0.011
    assert card.status != Health.HEALTHY or reliance == Reliance.RELIABLE
    assert card.status == Health.CRITICAL or reliance != Reliance.UNRELIABLE


@given(some, scores)
def test_a_worse_measure_never_raises_the_score(found, score):
    first, *rest = found
    worse = Measure(first.dimension, "m", min(score, first.score), caps=first.caps)
    assert made([worse, *rest]).score <= made(found).score


@given(scores)
def test_rounding_never_crosses_a_threshold(score):
    expected = Health.HEALTHY if score >= 80 else Health.WARNING if score >= 60 else Health.CRITICAL
    card = made([Measure("validity", "m", score)])
    assert card.status == expected
    assert (float(blend.shown(card.score, Thresholds())[:-1]) >= 80) == (score >= 80)


def test_the_alerts_at_their_edges():
    def raised(previous, score):
        card = Card(name="t", score=score, status=Health.WARNING, components={}, assessed_weight=100, weakest=None)
        return [(alert.event[12:], alert.threshold_value) for alert in alerts(card, "d", previous, Thresholds())]

    assert raised(90.1, 85.1) == raised(85, 80) == raised(79, 75) == raised(50, 49) == raised(None, 80) == []
    assert raised(90, None) == raised(55, 70) == []
    assert raised(90.1, 85.09) == raised(50, 40) == [("Degraded", None)]
    assert raised(82, 78) == raised(80, 79.99) == [("ThresholdBreached", 80)]
    assert raised(60, 59) == raised(None, 10) == [("ThresholdBreached", 60)]
    assert raised(95, 20) == [("Degraded", None), ("ThresholdBreached", 60)]


@given(st.text('=+-@\t\r\n ;,"a', max_size=6))
def test_no_exported_cell_starts_a_formula(text):
    for delimiter in ",;":
        cells = [
            c for row in csv.reader(io.StringIO(as_csv([["x", text]]), newline=""), delimiter=delimiter) for c in row
        ]
        assert not any(cell.lstrip().startswith(tuple("=+-@")) for cell in cells)
