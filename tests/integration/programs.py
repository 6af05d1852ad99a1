"""Where the programs under test are."""

import os
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
BUILD = Path(os.environ["TIMBRE_BUILD"]).resolve()
TIMBRED = BUILD / "server/timbred"
TIMBRE = BUILD / "client/timbre"
TIMBRE_MODEL = BUILD / "models/train/cli/timbre-model"
SHIPPED_MODEL = ROOT / "models/default/timbre.model"
SMALL_MODEL = ROOT / "tests/models/small.model"
SMALL_NETWORK_MODEL = ROOT / "tests/models/small-network.model"


def is_sanitized():
    """Whether the programs were built with a sanitizer, which changes their use of memory."""
    return b"san_init" in TIMBRED.read_bytes()
