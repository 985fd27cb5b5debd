import pickle
import re
from dataclasses import replace
from html.parser import HTMLParser

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import Ridge

import adjplug
from adjplug import simulate
from adjplug.r.storage import dumps, loads
from adjplug.writeup.references import WORKS
from adjplug.writeup.tables import comparison
from tests.writeup.studies import BASELINE, audited, study, trial

pytestmark = pytest.mark.filterwarnings("error")

DATA = study(1_200)
SURVIVAL = adjplug.Survival("time", "died", horizon=3)
SECTIONS = {"answer", "assumptions", "flow", "comparison", "balance", "overlap", "sensitivity", "methods"}


class Page(HTMLParser):
    def __init__(self, html):
        super().__init__()
        self.tags, self.attributes, self.pieces, self.drawn = set(), [], [], []
        self.feed(html)
        self.text = " ".join(" ".join(self.pieces).split())
        self.ids = [value for name, value in self.attributes if name == "id"]

    def handle_starttag(self, tag, attributes):
        self.tags.add(tag)
        self.attributes += attributes

    def handle_data(self, data):
        if self.lasttag != "style":
            (self.drawn if self.lasttag == "text" else self.pieces).append(data)


@pytest.fixture(autouse=True)
def _no_windows():
    plt.switch_backend("agg")
    yield
    plt.close("all")


def with_trial(data=DATA, **options):
    return adjplug.fas(data[["x", "event", *BASELINE[:4]]], "x", "event", trial(), **options)


def witnessed():
    data = simulate.linear_gaussian(simulate.ten_node_graph(), 5_000, rng=0)
    return adjplug.ldp(data, "X", "Y").effect(data)


def without_overlap():
    data = DATA.assign(x=DATA.x * (DATA.site != "west"))
    with pytest.warns(adjplug.AdjplugWarning, match="an arm has no one"):
        return with_trial(data, require=["site", "age"], pretreatment=BASELINE[:4]).effect(data)


CASES = {
    "witness": (witnessed, "as a data-selected instrument"),
    "odds in the overlap": (
        lambda: audited(DATA, y="event").effect(DATA, measure="odds_ratio", target="overlap", level=0.9),
        "Li F, Morgan KL",
    ),
    "dose": (lambda: audited(DATA, "dose", "response").effect(DATA, measure="ratio"), "an increase of 1 in dose"),
    "empty set": (lambda: audited(DATA, members=[], baseline=[]).effect(DATA), "We adjusted for no covariates"),
    "clusters and weights": (
        lambda: audited(DATA, cluster="clinic", survey_weights="weight").effect(DATA, target="treated"),
        "counted as 60 clusters of clinic",
    ),
    "gaps and a learner": (
        lambda: audited(DATA, members=["age", "income"]).effect(DATA, outcome_model=Ridge()),
        "and the outcome by Ridge",
    ),
    "hazards": (lambda: audited(DATA, y=SURVIVAL).effect(DATA, measure="hazard_ratio"), "Adjusted survival"),
    "restricted mean of a dose": (
        lambda: audited(DATA, "dose", SURVIVAL).effect(DATA, measure="restricted_mean"),
        "Rubin D, van der Laan",
    ),
    "fas": (lambda: with_trial().effect(DATA, measure="ratio"), "trial alone"),
    "fas, like the trial": (lambda: with_trial().effect(DATA, target="trial"), "Triantafillou S, Cooper G"),
    "fas, another outcome": (
        lambda: with_trial(pretreatment=BASELINE[:4]).carry_over(DATA, "y", target="untreated"),
        "on another outcome",
    ),
    "fas without overlap": (without_overlap, "the estimate rests on the trial"),
}


@pytest.mark.parametrize("case", CASES)
def test_every_kind_of_effect_has_a_whole_report_even_after_storage(case):
    make, words = CASES[case]
    effect, figures = make(), plt.get_fignums()
    html = loads(dumps(pickle.loads(pickle.dumps(effect)))).report()
    page = Page(html)
    assert plt.get_fignums() == figures
    assert set(page.ids) >= SECTIONS
    assert words in page.text + " ".join(page.drawn)
    assert f"{effect.sensitivity().e_value:,.2f}" in page.text
    assert not re.search(r"\b(nan|None|inf)\b", page.text)
    assert not re.search(r"https?:|url\((?!#)|@import", html)
    assert all(value.startswith("#") for name, value in page.attributes if name in ("src", "href", "xlink:href"))
    cited = re.findall(r"(?:\(after |\(|; )([A-Z][A-Za-z .]+ \d{4})(?=[;)])", page.text)
    assert len(cited) >= 3
    assert {work for work in WORKS.values() if work in page.text} == {WORKS[key] for key in cited}
    assert effect.plot().axes


def test_names_and_levels_stay_text():
    names = {"x": "<script>x</script>", "y": '"><img src=y>', "age": r"$\frac{$ & {{7*7}}", "noise": "_年齢</text>"}
    data = DATA.assign(site=DATA.site.replace({"west": "<b>west</b>"}), x=DATA.x.map({0: "$a_$", 1: "<i>b"}))
    data = data.rename(columns=names)
    found = audited(data, names["x"], names["y"], [names["age"], "site"], [names["noise"]])
    page = Page(found.effect(data, arm="<i>b").report(title="<u>title"))
    assert not page.tags & {"script", "img", "b", "i", "u"}
    assert all(text in page.text for text in [*names.values(), "<b>west</b>", "<u>title", "$a_$"])
    assert {names["age"], f"{names['noise']} *"} <= set(page.drawn)


def test_names_need_not_be_strings():
    data = DATA[["x", "y", "age", "noise"]].set_axis([0, 1, 2, 3], axis=1)
    effect = loads(dumps(audited(data, 0, 1, [2], [2, 3]).effect(data)))
    assert list(effect.balance().index) == [2, 3]
    assert "We adjusted for 2." in effect.report()


def test_nothing_points_at_a_person():
    data = DATA.assign(
        person=[f"patient-{number // 12}" for number in DATA.index],
        ward=[f"ward-{number % 30}" for number in DATA.index],
        site=DATA.site.mask(DATA.index < 4, "lighthouse"),
        transplant=np.where(DATA.index < 3, "xenograft", "none"),
        age=DATA.age.mask(DATA.index == 0, 91.234),
        stray=DATA.noise.mask(DATA.index == 5, 987654.0),
    )
    options = {"pretreatment": ["age", "site", "transplant", "ward"], "assume_no_hidden_confounders": True}
    used = data[["x", "y", "person", "stray", *options["pretreatment"]]]
    effect = adjplug.ldp(used, "x", "y", cluster="person", **options).effect(used)
    page = Page(effect.report())
    assert not re.search("patient-|ward-|lighthouse|xenograft|91\\.2|987,?654", page.text + " ".join(page.drawn))
    assert {"site", "transplant", "ward"} <= set(effect.balance().index)


def test_the_summaries_do_not_grow_with_the_rows():
    sizes = [len(pickle.dumps(audited(data).effect(data)._summaries)) for data in (DATA, study(12_000))]
    assert sizes[1] < 1.3 * sizes[0] < 10_000


def test_the_unadjusted_estimate_is_the_crude_one():
    rows = comparison(audited(DATA).effect(DATA))
    assert list(rows.index) == ["unadjusted", "weighting alone", "reported"]
    assert rows.loc["unadjusted", "estimate"] == pytest.approx(DATA.groupby("x").y.mean().diff()[1])
    assert rows.loc["weighting alone", "estimate"] == pytest.approx(rows.loc["reported", "estimate"], abs=0.1)
    slope = comparison(audited(DATA, "dose", "response").effect(DATA)).loc["unadjusted", "estimate"]
    assert slope == pytest.approx(np.polyfit(DATA.dose, DATA.response, 1)[0])


@pytest.mark.parametrize("measure", ["difference", "hazard_ratio", "restricted_mean"])
def test_so_it_is_for_a_time_to_an_event(measure):
    found = audited(DATA, y=SURVIVAL)
    ours = comparison(found.effect(DATA, measure=measure)).loc["unadjusted"]
    crude = found.alternatives(DATA, measure=measure).loc["crude", ours.index]
    assert ours.tolist() == pytest.approx(crude.tolist(), rel=0.04)


def test_alternatives_join_the_comparison_if_they_ask_the_same(tmp_path):
    found = audited(DATA)
    effect, path = found.effect(DATA), tmp_path / "report.html"
    html = effect.report(path, alternatives=found.alternatives(DATA))
    assert "all declared" in Page(html).drawn
    assert path.read_text("utf-8") == html == effect.report(alternatives=found.alternatives(DATA))
    with pytest.raises(adjplug.DataError, match="target='all'"):
        effect.report(alternatives=found.alternatives(DATA, target="treated"))
    with pytest.raises(adjplug.DataError, match="must be the frame"):
        effect.report(alternatives=pd.DataFrame())
    with pytest.raises(adjplug.DataError, match="takes no data"):
        effect.report(DATA)


def test_each_figure_can_be_drawn_alone():
    effect = audited(DATA).effect(DATA)
    titles = [effect.plot(kind, labels={"x": "drug"}).axes[0].get_title("left") for kind in ("balance", "overlap")]
    assert titles == ["Balance", "Overlap"]
    assert effect.plot("sensitivity", labels={"x": "drug"}).axes[0].get_xlabel().endswith("drug")
    assert effect.balance(levels=True).plot(most=2).axes[0].get_title("left") == "Balance: the 2 worst of 8"
    with pytest.raises(adjplug.DataError, match="no figure 'love'"):
        effect.plot("love")


def test_an_effect_stored_without_summaries_says_to_estimate_again():
    effect = replace(audited(DATA).effect(DATA), _summaries=None)
    for method in (effect.balance, effect.sensitivity, effect.report, effect.sample_sizes):
        with pytest.raises(adjplug.DataError, match="Estimate it again"):
            method()
    assert effect.plot().axes


def test_a_note_on_overlap_names_no_level_of_an_identifier():
    ward = DATA.index % 30
    data = DATA.assign(ward=[f"ward-{number}" for number in ward], x=DATA.x * (ward > 1))
    notes = " ".join(audited(data, members=["ward"]).effect(data).notes)
    assert "ward in 2 of its 30 levels" in notes
