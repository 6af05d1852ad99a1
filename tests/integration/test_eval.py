"""timbre-model eval, on score files whose figures are known."""

import json
from xml.etree import ElementTree

import numpy
import pytest

from model_tool import run

SVG = "{http://www.w3.org/2000/svg}"
COLUMNS = ["id", "path", "label", "score", "decision", "gender", "raw_score"]


def evaluate(*arguments, text=None):
    return run("eval", *arguments, input=text)


def figures_of(*arguments, text=None):
    result = evaluate("--json", *arguments, text=text)
    assert result.returncode == 0, result.stderr
    return json.loads(result.stdout)


@pytest.fixture(scope="module")
def trials():
    """Twenty speakers, each with two ids and ten calls. Men are the easier to tell apart."""
    rng = numpy.random.default_rng(1)
    rows = []
    for spoken, call, claimed, chapter in numpy.ndindex(20, 10, 20, 2):
        if claimed % 2 == spoken % 2 and (claimed, chapter) != (spoken, call % 2):
            score = round(rng.normal((claimed == spoken) * (2 + claimed % 2)), 6)
            decision = "accept" if score > 2.5 else "reject" if score < 0 else "inconclusive"
            rows.append([f"{claimed}-{chapter}", f"{spoken}/{call}.wav",
                         "target" if claimed == spoken else "nontarget", score, decision,
                         "fm"[claimed % 2], round(rng.normal(), 6)])
    return rows


def as_text(rows, separator="\t"):
    return "".join(separator.join(map(str, row)) + "\n" for row in [COLUMNS, *rows])


def test_figures_match_a_count_at_every_threshold(trials):
    figures = figures_of("-", text=as_text(trials))
    for part, sexes in [(figures, "fm"), (figures["female"], "f"), (figures["male"], "m")]:
        targets, impostors = (numpy.array([row[3] for row in trials
                                           if row[2] == label and row[5] in sexes])
                              for label in ("target", "nontarget"))
        thresholds = numpy.concatenate([targets, impostors])[:, None]
        misses, false_accepts = (targets < thresholds).mean(1), (impostors >= thresholds).mean(1)
        expected = {
            "eer": numpy.maximum(misses, false_accepts).min(),
            "min_dcf": (misses + 9.9 * false_accepts).min(),
            "miss_at_1_percent": misses[false_accepts <= 0.01].min(),
            "miss_at_0_1_percent": misses[false_accepts <= 0.001].min(),
            "true_accepts": (targets > 2.5).mean(), "false_rejects": (targets < 0).mean(),
            "false_accepts": (impostors > 2.5).mean(), "true_rejects": (impostors < 0).mean()}
        assert {key: part[key] for key in expected} == pytest.approx(expected, abs=1e-6)
        assert part["intervals"]["eer"][0] < part["eer"] < part["intervals"]["eer"][1]
        assert part["speakers"] == 10 * len(sexes)


def test_another_column_can_be_the_score(trials):
    figures = figures_of("-", "--column", "raw_score", text=as_text(trials))
    assert figures["eer"] == pytest.approx(0.5, abs=0.08)


def test_a_spreadsheet_gives_the_same_figures(trials):
    saved = "\ufeffScores\n\n" + as_text(trials, ";").replace(".", ",").upper()
    saved = saved.replace("\n", "\r\n")
    assert figures_of("-", text=saved) == figures_of("-", text=as_text(trials))


def test_label_and_score_are_enough_and_no_score_is_a_miss():
    text = "label\tscore\ntarget\t2\ntarget\t\nnontarget\t1\nnontarget\t\n\t7\n"
    figures = figures_of("-", text=text)
    assert (figures["eer"], figures["unscored"], figures["unlabelled"]) == (0.5, 2, 1)
    assert figures["miss_at_1_percent"] is figures["true_accepts"] is figures["female"] is None
    assert "EER %                 50.00\n" in evaluate("-", text=text).stdout


@pytest.mark.parametrize("text, cause", [
    ("label\tscore\ntarget\t1\nnontarget\tnan\n", ":3: the score must be a number"),
    ("label\tscore\ntarget\t1\n", "no trial is labelled nontarget"),
    ("label\tscore\n\x1b[2J\t1\n", r":2: the label must be target, nontarget or empty, not '\x1b"),
    ("id\tscore\nann\t1\n", "no column named 'label'"),
])
def test_bad_scores_are_refused(text, cause):
    result = evaluate("-", text=text)
    assert (result.returncode, result.stdout) == (2, "")
    assert cause in result.stderr


def test_the_plot_has_probit_axes_and_keeps_names_as_text(trials, tmp_path):
    paths = [tmp_path / "a.tsv", tmp_path / "b.tsv"]
    for path, sex in zip(paths, "fm"):
        path.write_text(as_text(row for row in trials if row[5] == sex))
    result = evaluate(*paths, "--det", tmp_path / "det.svg", "--json",
                      "--name", "<script>&'\x1b", "--name", "men")
    plot = ElementTree.parse(tmp_path / "det.svg")
    assert len(list(plot.iter(SVG + "polyline"))) == 2
    assert "<script>&'\\x1b" in [text.text for text in plot.iter(SVG + "text")]

    ticks = {text.text: float(text.get("x", 0)) for text in plot.iter(SVG + "text")
             if text.get("text-anchor") == "middle"}
    assert (ticks["10"] - ticks["1"]) / (ticks["40"] - ticks["10"]) == pytest.approx(
        (2.3263 - 1.2816) / (1.2816 - 0.2533), abs=0.01)
    percents = [1, 2, 5, 10, 20, 40]
    for circle, line in zip(plot.iter(SVG + "circle"), result.stdout.splitlines(), strict=True):
        shown = numpy.interp(float(circle.get("cx")), [ticks[str(p)] for p in percents], percents)
        assert shown == pytest.approx(100 * json.loads(line)["eer"], rel=0.06)


def test_the_plot_never_replaces_scores(trials, tmp_path):
    path = tmp_path / "a.tsv"
    path.write_text(as_text(trials))
    assert "ends in .svg" in evaluate("--det", path, path).stderr
    assert path.read_text() == as_text(trials)


def test_what_is_written_follows_the_umask(tmp_path):
    plot = tmp_path / "det.svg"
    run("eval", "-", "--det", plot, input="label,score\ntarget,1\nnontarget,0\n", umask=0o027)
    assert plot.stat().st_mode & 0o777 == 0o640
