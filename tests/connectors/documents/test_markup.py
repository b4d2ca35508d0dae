import pytest
from hypothesis import given
from hypothesis import strategies as st

from connectors.documents.problems import worded
from tests.connectors.documents.helpers import read

ROWS = ["Site: Graz | Fee: 7", "Site: Bern | Fee: 9"]
TABLE = "| Site | Fee |\n|---|---|\n| Graz | 7 |\n| Bern | 9 |\n"


def said(name, text):
    return [line for passage in read(name, text, title="Given").passages for line in passage.text.split("\n")]


@pytest.mark.parametrize(
    ("typed", "shown"),
    [
        ("* TOC\n{:toc}\n\nPay now.\n{: .note #pay}", ["Pay now."]),
        ("Use [it](x){:target='_blank'} or [this](y){ .button width=3 }.", ["Use it or this."]),
        ("See [the form]({{ site.baseurl }}/a) and [b]({% link b.md %}).", ["See the form and b."]),
        ('See [it]({{< ref "a b.md" >}}).', ["See it."]),
        ("A{% comment %} 90\n\ndays{% endcomment %}{{/* x */}}{/* y */}{# z #} rule.", ["A rule."]),
        ("---\ncap: 75 # euros\n---\nUp to {{ page.cap }} a day.", ["Up to 75 a day."]),
        ('+++\ncap = "75"\n+++\nUp to {{< param "cap" >}} a day.', ["Up to 75 a day."]),
        ("---\n---\n{% assign cap = 75 %}Up to {{ cap }} a day.", ["Up to 75 a day."]),
        ("Pay {% if site.eu %}5{% else %}8{% endif %} now.", ["Pay [if site.eu] 5 [else] 8 [endif] now."]),
        ('{{% notice title="Mind" %}}\nPay now.\n{{% /notice %}}', ["Mind Pay now."]),
        ('{% include note.html content="Pay now." %}', ["Pay now."]),
        ('!!! warning "Mind"\n\n    Pay\n    now.\n\nLater.', ["Mind", "Pay now.", "Later."]),
        ("import Tabs from '@theme/Tabs';\n\n:::tip[Mind]\nPay now.\n:::", ["Mind", "Pay now."]),
        ('Ask in {% channel "desk" %}.', ["Ask in [channel: desk]."]),
        ("Write `{{ name }}` or {% raw %}{{ x }}{% endraw %}.", ["Write {{ name }} or {{ x }}."]),
        ("```\n{% if a %}\n\n{: .b}\n```\nDone.", ["{% if a %}", "{: .b}", "Done."]),
        ("The set {1, 2} and /a/{id}.", ["The set {1, 2} and /a/{id}."]),
        ("It is {~~5~>7~~} ~~or\n9~~ days{>>sure?<<}.", ["It is 7 days."]),
        ("It is $640[^a].\n\n[^a]: Net.", ["It is $640⁽¹⁾.", "⁽¹⁾ Net."]),
        ("3. Ask\n1. Pay\n\n- [x] Done\n- [ ] Sent", ["3. Ask", "4. Pay", "☑ Done", "☐ Sent"]),
    ],
)
def test_site_markup_stays_out_of_quotes(typed, shown):
    assert said("a.md", typed) == shown
    assert not read("a.md", typed).problems


@pytest.mark.parametrize(
    "typed",
    [
        f"{{: .wide}}\n{TABLE}{{: .striped}}",
        f"Fees\n{{:.caption}}\n{TABLE}",
        "|---+---|\n| Site | Fee |\n|:--+--:|\n| Graz | 7 |\n|---\n| Bern | 9 |\n|===|",
        "| Site | Fee\n| Graz | 7\n| Bern | 9",
        "Site | Fee\n--|--\nGraz | 7\nBern | 9",
        TABLE.replace("| Bern", "{% if site.all %}\n| Bern") + "{% endif %}",
        f'<div markdown="1">\n{TABLE}</div>',
        f"{{{{< table >}}}}\n{TABLE}{{{{< /table >}}}}",
        '=== "Now"\n\n    !!! note\n' + "".join(f"        {line}\n" for line in TABLE.splitlines()),
        '<Tabs>\n  <TabItem label="Now">\n'
        + "".join(f"    {it}\n" for it in TABLE.splitlines())
        + "  </TabItem>\n</Tabs>",
    ],
)
def test_tables_keep_their_rows(typed):
    assert [line for line in said("a.md", typed) if "|" in line] == ROWS


@pytest.mark.parametrize(
    ("tag", "name"),
    [
        ("{{ site.cap }}", "site.cap"),
        ("{{ page.n | times: 2 }}", "page.n"),
        ("{% include cap.md %}", "cap.md"),
        ("{{< cap >}}", "cap"),
    ],
)
def test_a_value_that_the_site_fills_in_is_marked_and_named(tag, name):
    reading = read("a.md", f"---\nn: 4\n---\nThe cap is {tag} euros.")
    assert reading.passages[0].text == f"The cap is [{name}: ?] euros."
    assert name in worded(reading.problems)


@given(st.lists(st.sampled_from([*"{}%<>|`~:-\n #x", "{{", "{%", "%}", "}}", "```", "!!! a", "\ufdd00\ufdd0", "    "])))
def test_no_markup_fails_the_file_or_leaves_a_stand_in(pieces):
    reading = read("a.md", "".join(pieces))
    assert "damaged" not in worded(reading.problems)
    assert not any({"\ufdd0", "\ufdd1"} & set(passage.text) for passage in reading.passages)


@pytest.mark.parametrize(
    ("page", "shown"),
    [
        (
            "<p>Pay <i style='DISPLAY : none'>4</i><i style='font-size:0'>1</i><i style='font-size:0.9em'>55</i>.",
            ["Pay 55."],
        ),
        ("<style>.c1,p>u{text-decoration:underline line-through}</style><p>Pay <b class=c1>4</b>55.", ["Pay 55."]),
        ("<style>@media print{p{display:none}} a:odd{display:none}</style><p>Pay.", ["Pay."]),
        ("<style>.tab{display:none}.tab.on{display:block}</style><p class=tab>Pay.", ["Pay."]),
        ("<style>.up{vertical-align:super}</style><p>$640<span class=up>1</span>", ["$640⁽¹⁾"]),
        (
            "<ol start=8><li><p>Ask<ol type=a><li>x<li value=4>y</ol><li hidden>z<li>Pay</ol>",
            ["8. Ask", "a. x", "d. y", "9. Pay"],
        ),
        ("<ol style='list-style:cjk-ideographic'><li>申請</ol>", ["一、 申請"]),
        ("<input type=radio>Yes <input type=radio checked>No <input type=hidden value=7>", ["☐ Yes ☑ No"]),
        ("By <select><option>air<option selected>sea</select> in <input placeholder=30> days", ["By sea in ____ days"]),
        ("<table><tr><th>A<th>B<th>C<tr><td>1<td style='text-decoration:line-through'>2<td>3</table>", ["A: 1 | C: 3"]),
    ],
)
def test_html_as_a_browser_shows_it(page, shown):
    assert said("a.html", page) == shown


def test_an_outline_with_no_headings_is_cut_at_its_outermost_items():
    outline = "Read this.\n\n- Deposits\n    - Pay early\n- Ask if unsure.\n- Fees\n    - Pay late\n"
    passages = read("a.md", outline, title="Given").passages
    assert [(it.section, it.text) for it in passages] == [
        ("", "Read this."),
        ("Deposits", "Pay early"),
        ("", "Ask if unsure."),
        ("Fees", "Pay late"),
    ]
