"""Measures the speech gate, the quality check and replay detection, for docs/accuracy.md."""

import argparse
from pathlib import Path

from bridge import Bridge
from gate_figures import gate_figures
from material import Material
from quality_figures import quality_figures
from replay_figures import replay_figures

PARTS = {'gate': gate_figures, 'quality': quality_figures, 'replay': replay_figures}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument('build', type=Path, help="meson's build directory")
    parser.add_argument('corpus', type=Path, help='holds dev/ and noise/')
    parser.add_argument('cache', type=Path, help='for downloaded music')
    parser.add_argument('--only', choices=PARTS)
    parser.add_argument('--weights', type=Path, help='in place of the built-in ones')
    options = parser.parse_args()
    options.cache.mkdir(parents=True, exist_ok=True)
    bridge = Bridge(options.build, options.weights.read_bytes() if options.weights else None)
    material = Material(options.corpus, options.cache)
    for name in [options.only] if options.only else PARTS:
        PARTS[name](bridge, material)


if __name__ == '__main__':
    main()
