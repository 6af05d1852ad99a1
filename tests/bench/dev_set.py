"""What the benchmarks on the corpus share."""

import csv
import json
import subprocess
import sys
from pathlib import Path

CONDITIONS = ("clean", "phone")


def tool_in(build):
    return build / "models/train/cli/timbre-model"


def speaker_of(name):
    """Ids and file names start with the speaker and a dash."""
    return Path(name).name.split("-")[0]


def read_list(path):
    with open(path) as file:
        return [{**row, "path": path.parent / row["path"]}
                for row in csv.DictReader(file, delimiter="\t")]


def write_list(path, rows):
    with open(path, "w") as file:
        writer = csv.DictWriter(file, rows[0], delimiter="\t")
        writer.writeheader()
        writer.writerows(rows)
    return path


def paper_model(build, corpus, work, recipe, *options):
    """Trains a recipe, given by name or as a file, unless its model is in `work`."""
    path = work / f"{Path(recipe).stem}.model"
    if not path.exists():
        subprocess.run([tool_in(build), "train", corpus / "train/train.tsv", "--recipe", recipe,
                        "--noise", corpus / "noise", "-o", path, *options],
                       check=True, stdout=subprocess.DEVNULL)
    return path


def score(build, model, enroll, trials, output, *options):
    output.write_bytes(subprocess.check_output(
        [tool_in(build), "score", enroll, trials, "--model", model, *options]))
    return output


def evaluate(build, scores, *options):
    return json.loads(subprocess.check_output([tool_in(build), "eval", scores, "--json", *options]))


def dev_lists(corpus, condition):
    return [corpus / "dev" / condition / name for name in ("enroll.tsv", "trials.tsv")]


def dev_errors(build, corpus, model, condition, *options):
    """The figures of `eval`, with Tnorm and without it. The scores are kept beside the model."""
    scores = model.with_name("-".join([model.stem, condition, *options[1::2]]) + ".tsv")
    if not scores.exists():
        score(build, model, *dev_lists(corpus, condition), scores, *options)
    return [evaluate(build, scores, "--column", column, "--resamples", "0")
            for column in ("score", "raw_score")]


def error_pair(figures):
    return f"{100 * figures['eer']:.1f} / {figures['min_dcf']:.2f}"


def print_table(header, rows):
    print("\n| " + " | ".join(header) + " |\n|---|" + "--:|" * (len(header) - 1))
    for row in rows:
        print("| " + " | ".join(map(str, row)) + " |", flush=True)


def folders_from_arguments(usage):
    """BUILD, CORPUS and WORK, which is made if it is missing."""
    if len(sys.argv) != 4:
        sys.exit(usage)
    build, corpus, work = (Path(argument).resolve() for argument in sys.argv[1:])
    work.mkdir(parents=True, exist_ok=True)
    return build, corpus, work
