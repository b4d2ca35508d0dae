"""What the library draws."""

import io
import re
import subprocess
import sys
from xml.etree import ElementTree

import pytest
from PIL import Image

from agent.language.figures import Style
from asktrail.charts.chart import Chart, Point, Series
from asktrail.charts.drawing import png, svg, titled_svg

SVG = "{http://www.w3.org/2000/svg}"
AWKWARD = ["<script>x</script>", "a'] + b", '"&{datum}', "香港\x00\u202e"]


def chart(kind, categories, *series, **style):
    points = [[None if it is None else Point(it, f"{it:,}") for it in each] for each in series]
    return Chart(
        kind, "size", "kind", Style(**style), categories, [Series(AWKWARD[n], it) for n, it in enumerate(points)]
    )


def words(picture):
    return ["".join(it.itertext()) for it in ElementTree.fromstring(picture).iter(f"{SVG}text")]


def bars(picture):
    """The left and right edge of each."""
    (group,) = (it for it in ElementTree.fromstring(picture).iter(f"{SVG}g") if "mark-rect" in it.get("class", ""))
    across = ([float(x) for x in re.findall(r"[ML]([-\d.e]+),", path.get("d"))] for path in group)
    return [(min(it), max(it)) for it in across]


@pytest.mark.parametrize("kind", ["bars", "lines"])
@pytest.mark.parametrize("narrow", [False, True])
def test_labels_stay_text_and_the_picture_needs_no_style_sheet(kind, narrow):
    drawn = chart(kind, AWKWARD, [1, 2, 3, 4], [4, None, 2, 1], [0, 0, 0, 0], prefix="'+<b>")
    picture = svg(drawn, dark=narrow, narrow=narrow)
    assert {*AWKWARD[:3], "香港"} <= {it.strip() for it in words(picture)}
    assert "<script" not in picture and "style" not in picture
    assert float(ElementTree.fromstring(picture).get("width")) < (350 if narrow else 720)


def test_bars_start_at_zero_and_a_negative_one_runs_the_other_way():
    (zero, large), (also_zero, small), (negative, end) = bars(svg(chart("bars", ["a", "b", "c"], [100, 90, -50])))
    assert zero == also_zero == pytest.approx(end, abs=0.01)
    assert [(it - zero) / (large - zero) for it in (small, negative)] == pytest.approx([0.9, -0.5], abs=0.001)


def test_a_waterfall_with_small_steps_cuts_no_bar_short():
    large, slight = (chart("waterfall", list("abcd"), [it, 30, -10, it + 20]) for it in (100, 100_000))
    assert (len(bars(svg(large))), len(bars(svg(slight)))) == (4, 2)
    assert {"100,000", "100,020"} <= set(words(svg(slight)))


def test_a_line_takes_in_zero_and_its_scale_is_in_the_readers_units():
    drawn = chart("lines", ["2026-01", "2026-02"], [3_900_000, 4_000_000], prefix="$")
    assert {"$0", "$4M"} <= set(words(svg(drawn))) and "$400萬" in words(svg(drawn, language="zh"))
    assert "20%" in words(svg(chart("lines", ["2026-01", "2026-02"], [0.1, 0.2], percent=True)))


def test_a_picture_to_take_away_carries_its_title_and_notes():
    drawn = chart("bars", ["a", "b", "c"], [3, None, 1])
    said = " ".join(words(titled_svg(drawn, "en", "fines by branch", ["loans.csv"])))
    assert all(it in said for it in ("Fines by branch", "A gap means", "loans.csv"))
    assert Image.open(io.BytesIO(png(drawn))).width > 1_300


@pytest.mark.skipif(sys.platform != "linux", reason="only there does a file say where the fonts are")
def test_with_no_font_installed_english_is_drawn_and_chinese_is_refused(tmp_path):
    (tmp_path / "fonts.conf").write_text(f"<fontconfig><dir>{tmp_path}</dir></fontconfig>")
    script = (
        "from tests.asktrail.charts.test_drawing import chart, png\n"
        "for label in ('Café “one” – …', '香港'): print(png(chart('bars', [label, 'b'], [1, 2]))[1:4].decode())"
    )
    variables = {"FONTCONFIG_FILE": str(tmp_path / "fonts.conf"), "PYTHONUTF8": "1"}
    done = subprocess.run([sys.executable, "-c", script], env=variables, capture_output=True, text=True, timeout=120)
    assert (done.stdout, done.stderr.split(".")[-1]) == ("PNG\n", "MissingFont\n")
