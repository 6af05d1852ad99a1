#!/usr/bin/python3
"""Prints feature selection's tables, which docs/accuracy.md draws on.

    tests/bench/feature_selection.py BUILD CORPUS WORK

WORK keeps recipes, models and scores between runs; empty it to start afresh.
"""

import json
import re
import resource
import subprocess
from pathlib import Path

from dev_set import (CONDITIONS, dev_errors, error_pair, folders_from_arguments, paper_model,
                     print_table, tool_in)

ALL_FEATURES = Path(__file__).parents[2] / "models/recipes/paper-features.ini"


def children_cpu_seconds():
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def select(build, corpus, recipe, method, gaussians):
    record = recipe.with_suffix(".json")
    if not record.exists():
        start = children_cpu_seconds()
        result = json.loads(subprocess.check_output(
            [tool_in(build), "select-features", corpus / "train/train.tsv", "--method", method,
             "--gaussians", str(gaussians), "--noise", corpus / "noise", "-o", recipe, "--json"]))
        record.write_text(json.dumps({**result, "cpu_seconds": children_cpu_seconds() - start}))
    return json.loads(record.read_text())


def error_cells(build, corpus, recipe, result, features):
    """On the search's own trials, and then the recipe's model on the development set."""
    model = paper_model(build, corpus, recipe.parent, recipe)
    on_dev = [dev_errors(build, corpus, model, condition)[0] for condition in CONDITIONS]
    return map(error_pair, [result["seen"][features], result["unseen"][features], *on_dev])


def main():
    build, corpus, work = folders_from_arguments(__doc__)
    rows, choices = [], []
    for gaussians in (16, 32, 64):
        recipes = {name: work / f"{name}-{gaussians}.ini" for name in ("all", "ga", "aco")}
        recipes["all"].write_text(
            re.sub(r"gaussians = \d+", f"gaussians = {gaussians}", ALL_FEATURES.read_text()))
        results = {method: select(build, corpus, recipes[method], method, gaussians)
                   for method in ("ga", "aco")}
        rows.append([f"{gaussians}, all", results["ga"]["offered"],
                     *error_cells(build, corpus, recipes["all"], results["ga"], "all")])
        for method, result in results.items():
            name = f"{gaussians}, {method.upper()}"
            rows.append([name, result["chosen"],
                         *error_cells(build, corpus, recipes[method], result, "chosen")])
            choices.append([name, f"{result['cpu_seconds']:.0f}", f"`{result['features']}`"])
    print_table(["Gaussians, search", "Features", "Seen", "Never seen", "dev/clean", "dev/phone"],
                rows)
    print_table(["Gaussians, search", "CPU seconds", "Chosen"], choices)


if __name__ == "__main__":
    main()
