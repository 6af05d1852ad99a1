"""Makes small.model, which the tests of the daemon and its clients run on: make.py MODEL.
With --network after that, makes small-network.model: small.model with a tiny network.

It tells Debian's four voices apart by a wide margin, and knows no others. It is committed, so
that neither a new shipped model nor a change to training can move a protocol test's decisions.
Run this with tests/integration on PYTHONPATH.
"""

import struct
import sys
import tempfile
from pathlib import Path

import model_tool
import model_variants
import tiny_network
from programs import SMALL_MODEL
from voices import VOICES

RECIPE = """
[recipe]
name = small
[front_end]
features = cep0-19 d.cep0-7 pitch voicing
frame_ms = 28
hop_ms = 10
bands = 32
band_scale = linear
rasta_pole = 0
normalise = none
warm_up_ms = 1500
detector = loudness
noise_margin_db = 5
[ubm]
split = by-treatment
gaussians = 64
frames = 60000
simulated_share = 0.3
iterations = 8
[search]
keys = discriminant
key_count = 8
width = 32
softening = 0.55
[scorer]
method = supervector
relevance = 2
cohort = 60
[supervector]
copies = 3
pieces = 3000
values_per_gaussian = 16
nuisance_directions = 24
voice_directions = 4
sketch_share = 0.8
neighbours = 60
"""
SPEEDS = (0.97, 1, 1.03)


def train(scratch):
    """Each half minute of a voice counts as a speaker, since training needs more than four."""
    for voice in VOICES:
        for start in range(400, 640, 30):
            for speed in (0.95, 1, 1.05):
                model_tool.write_take(scratch / f"corpus/{voice}{start}/{speed}.wav", voice, speed,
                                      start, start + 28 * speed)
    (scratch / "recipe.ini").write_text(RECIPE)
    model_tool.output_of("train", scratch / "corpus", "--recipe", scratch / "recipe.ini",
                         "-o", scratch / "trained.model")
    return scratch / "trained.model"


def mostly_gmm(sections):
    """The network's section ends with the GMM's weight."""
    return [*sections[:-2], sections[-2][:-4] + struct.pack("<f", 0.7), sections[-1]]


def add_network(scratch):
    """The tiny network alone would confuse the women, so the GMM gets most of the weight."""
    tiny_network.write_calls(scratch / "calls", 200, 20)
    model_tool.output_of("add-network", tiny_network.write(scratch / "tiny.onnx"),
                         scratch / "calls", "--model", SMALL_MODEL, "-o", scratch / "added.model")
    return model_variants.rewrite(scratch / "weighted.model", mostly_gmm, scratch / "added.model")


def takes(scratch, starts, seconds):
    return [(voice, speed, model_tool.write_take(scratch / f"{voice}{speed}-{start}.wav", voice,
                                                 speed, start, start + seconds * speed))
            for voice in VOICES for speed in SPEEDS for start in starts]


def calibration_lists(scratch):
    enrollments = takes(scratch, range(0, 66, 3), 30)
    calls = takes(scratch, range(96, 600, 12), 11)
    return (model_tool.write_list(scratch / "enroll.tsv", "id path",
                                  [(path.stem, path) for *_, path in enrollments]),
            model_tool.write_list(scratch / "trials.tsv", "id path label",
                                  [(path.stem, call, "target" if caller == voice else "nontarget")
                                   for voice, _, path in enrollments for caller, _, call in calls]))


with tempfile.TemporaryDirectory() as folder:
    make = add_network if sys.argv[2:] == ["--network"] else train
    model_tool.output_of("calibrate", *calibration_lists(Path(folder)),
                         "--model", make(Path(folder)), "-o", sys.argv[1])
