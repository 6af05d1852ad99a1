"""What the benchmarks on the corpus share."""

import csv
import subprocess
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
    path = work / f"{recipe}.model"
    if not path.exists():
        subprocess.run([tool_in(build), "train", corpus / "train/train.tsv", "--recipe", recipe,
                        "--noise", corpus / "noise", "-o", path, *options],
                       check=True, stdout=subprocess.DEVNULL)
    return path
