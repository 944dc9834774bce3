"""The article, made from the committed results."""

import re
import shutil
from dataclasses import asdict
from html.parser import HTMLParser

import pandas as pd
import pytest
from PIL import Image
from support import ROOT

from tvs_experiments.article.page import render, shown
from tvs_experiments.config.overrides import expand
from tvs_experiments.planning.article import published_ddm
from tvs_experiments.shared.style import WIDTH

(RUN,) = expand([], ROOT / "conf")
PUBLISHED = [*ROOT.glob("results/*.csv"), *ROOT.glob("figures/*.png")]
FILES = [path for path in PUBLISHED if not path.name.startswith("ddm_")] + published_ddm(RUN, ROOT)
PAGE = (ROOT / "results/article.html").read_text("utf-8")


def rendered(folder, name, change):
    table = pd.read_csv(ROOT / f"results/{name}.csv")
    change(table).to_csv(folder / f"{name}.csv", index=False)
    return render([*FILES, folder / f"{name}.csv"], asdict(RUN.settings), [])


def test_the_committed_article_is_that_of_the_committed_results():
    assert published_ddm(RUN, ROOT)
    assert render(FILES, asdict(RUN.settings), []).splitlines() == PAGE.splitlines()


def test_it_needs_no_other_file_and_has_every_figure_and_claim():
    links, ids = [], []

    class Links(HTMLParser):
        def handle_starttag(self, tag, attributes):
            links.extend(value for key, value in attributes if key in ("src", "href"))
            ids.extend(value for key, value in attributes if key == "id")

    Links().feed(PAGE)
    assert {link for link in links if not link.startswith("data:")} <= {f"#{name}" for name in ids}
    assert {path.stem for path in FILES if path.suffix == ".png"} <= set(ids)
    claims, of_ddm = (pd.read_csv(ROOT / f"results/{n}.csv") for n in ("claims", "ddm_claims"))
    expected = [*claims.id, *of_ddm.query("kind == 'claim'").id]
    assert [name for name in expected if f"<code>{name}</code>" not in PAGE] == []


def test_no_result_is_typed_into_a_template():
    references = r"(Figs?\.|Table|Theorem|Appendix) (A\.)?[\d.]+((,| and) \d+)*"
    numbers = []
    for template in (ROOT / "src/tvs_experiments/article/templates").iterdir():
        text = re.sub(
            r"(?s)<style>.*</style>|\{\{.*?\}\}|\{%.*?%\}", "", template.read_text("utf-8")
        )
        numbers += re.findall(r"\d+", re.sub(rf"<.*?>|{references}", "", text))
    assert sorted(numbers) == ["1", "1", "22"]  # the jitter's formula, and the candidate layouts


@pytest.mark.parametrize(
    ("name", "column"),
    [
        ("fig05_split", "tvs"),
        ("layouts_tracking", "across"),
        ("fig04", "rise_percent"),
        ("quasimetric", "scale_visited"),
        ("ddm_table3", "goals"),
    ],
)
def test_a_changed_result_changes_the_page(tmp_path, name, column):
    assert rendered(tmp_path, name, lambda table: table) == PAGE
    assert (
        rendered(tmp_path, name, lambda table: table.assign(**{column: table[column] / 2})) != PAGE
    )


def test_an_explanation_goes_when_its_claim_is_reproduced(tmp_path):
    heading = "<h3>The band makes eigenvalues negative"
    page = rendered(tmp_path, "claims", lambda table: table.assign(verdict="reproduced"))
    assert heading in PAGE
    assert heading not in page
    assert "0 attainable, 0 that differ" in page


def test_a_setting_stays_text_and_ddm_s_part_needs_all_its_files(tmp_path):
    page = render(
        [p for p in FILES if "ddm_" not in p.name], asdict(RUN.settings), ["a=<b>{{ 1 }}"]
    )
    assert "a=&lt;b&gt;{{ 1 }}" in page
    assert "This part appears once" in page
    shutil.copytree(ROOT / "figures", tmp_path / "figures")
    assert published_ddm(RUN, tmp_path) == []


def test_a_number_is_shown_to_three_digits():
    values = [7.6, 1.9968, "-5.3538e-05", 12402.007, 99.99, "about 3", float("nan")]
    assert list(map(shown, values)) == ["7.6", "2.00", "−5.35e−05", "12,402", "100", "about 3", ""]


def test_every_figure_fits_a_page_at_its_own_size():
    for path in ROOT.glob("figures/*.png"):
        with Image.open(path) as image:
            width, height = (pixels / image.info["dpi"][0] for pixels in image.size)
        assert (path.name, width < WIDTH + 0.01, height < 9) == (path.name, True, True)
