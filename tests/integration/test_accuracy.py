"""The shipped model on the corpus, which must not get worse."""

import os
from pathlib import Path

import pytest

from model_tool import json_of, output_of

pytestmark = pytest.mark.skipif("TIMBRE_CORPUS" not in os.environ, reason="needs TIMBRE_CORPUS")


# The limits leave room only for the rounding of another processor.
@pytest.mark.parametrize("condition, eer, min_dcf, true_accepts", [
    ("clean", 0.049, 0.172, 0.81),
    ("phone", 0.089, 0.375, 0.55),
])
def test_the_shipped_model_is_no_worse(tmp_path, condition, eer, min_dcf, true_accepts):
    dev = Path(os.environ["TIMBRE_CORPUS"], "dev", condition)
    scores = tmp_path / "scores.tsv"
    scores.write_text(output_of("score", dev / "enroll.tsv", dev / "trials.tsv"))
    figures = json_of("eval", scores, "--resamples", 0)
    assert figures["eer"] <= eer and figures["min_dcf"] <= min_dcf
    assert figures["true_accepts"] >= true_accepts and figures["false_rejects"] <= 0.02
    assert max(figures[sex]["false_accepts"] for sex in ("female", "male")) <= 0.005
