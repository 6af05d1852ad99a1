#!/usr/bin/python3
"""Prints the sorted search's tables, which docs/accuracy.md draws on.

    tests/bench/sorted_search.py BUILD CORPUS WORK

WORK keeps models and scores between runs; empty it to start afresh.
"""

import os
import subprocess

from dev_set import (CONDITIONS, dev_errors, error_pair, folders_from_arguments, paper_model,
                     print_table)

WIDTHS = (512, 256, 128, 64, 32, 16, 8)
GAUSSIANS, TOP, COHORT = 1024, 5, 86
TIMED_CALLS = 10

# Each is a recipe of these [search] settings alone. The last is the paper recipe.
VARIANTS = {
    "Plain sum": "keys = sum",
    "PSO, the paper's fitness": "keys = pso-correlation",
    "Discriminant key": "keys = discriminant",
    "PSO": "keys = pso",
    "Plain sum, refitted": "keys = sum\nrefit_iterations = 10",
    "PSO, refitted": "keys = pso\nrefit_iterations = 10",
}


def train_models(build, corpus, work):
    """All of them sort the same Gaussians."""
    multikey = paper_model(build, corpus, work, "paper-multikey")
    models = {"Multi-key": multikey}
    for name, lines in VARIANTS.items():
        recipe = work / ("-".join(line.split()[-1] for line in lines.splitlines()) + ".ini")
        recipe.write_text(f"[search]\n{lines}\n")
        models[name] = paper_model(build, corpus, work, recipe, "--ubm-from", multikey)
    return models


def speed_ups(build, corpus, model, width):
    """Against the exhaustive search in the same run: alone, and with scoring and Tnorm."""
    folder = corpus / "dev/clean"
    printed = subprocess.check_output(
        [build / "tests/bench/stages", model, min((folder / "enroll").iterdir()),
         *sorted((folder / "test").iterdir())[:TIMED_CALLS]],
        env={**os.environ, "TIMBRE_SEARCH_WIDTH": str(width)}, text=True)
    times = {name: float(time) for name, time in map(str.split, printed.splitlines())}
    scoring = times["search_and_scoring"] - times["search"]
    return (times["exhaustive_search"] / times["search"],
            (times["exhaustive_search"] + scoring) / times["search_and_scoring"])


def speed_row(build, corpus, models, width):
    counted = [(GAUSSIANS + scored) / (width + scored) for scored in (TOP, COHORT * TOP)]
    measured = [speed_ups(build, corpus, models[name], width) for name in ("PSO", "Multi-key")]
    return [width, *(f"{ratio:.1f}" for ratios in zip(counted, *measured) for ratio in ratios)]


def main():
    build, corpus, work = folders_from_arguments(__doc__)
    models = train_models(build, corpus, work)

    def errors(name, condition, width):
        return [error_pair(figures) for figures in
                dev_errors(build, corpus, models[name], condition, "--search-width", str(width))]

    # Only a refit changes the Gaussians, so the other three share an exhaustive result.
    exhaustive = {"Plain sum": "PSO", "PSO": "PSO", "PSO, refitted": "PSO, refitted",
                  "Multi-key": "PSO"}
    for condition in CONDITIONS:
        rows = []
        for width in ("all", *WIDTHS):
            by_name = [errors(exhaustive[name] if width == "all" else name, condition, width)
                       for name in exhaustive]
            rows.append([width, *(pair for pairs in zip(*by_name) for pair in pairs)])
        print_table([f"dev/{condition}", *(f"{name}, Tnorm" for name in exhaustive), *exhaustive],
                    rows)
    print_table(["Width 128", "Clean, Tnorm", "Clean", "Phone, Tnorm", "Phone"],
                ([name, *errors(name, "clean", 128), *errors(name, "phone", 128)]
                 for name in VARIANTS))
    speeds = ("Counted", "One key", "Multi-key")
    print_table(["Width", *speeds, *(f"{name}, Tnorm" for name in speeds)],
                (speed_row(build, corpus, models, width) for width in WIDTHS))


if __name__ == "__main__":
    main()
