#!/usr/bin/python3
"""Measures a model with a network beside the shipped one and sherpa-onnx, which it must import.

    TIMBRE_NETWORK=NETWORK.onnx tests/bench/network.py BUILD CORPUS WORK

It leaves WORK/network.model, fitted on the training speakers alone, for the other benchmarks.
PARTS in the environment picks among files, cases and decisions.
"""

import importlib
import os
import random
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import onnx
import soundfile

from dev_set import (dev_lists, evaluate, folders_from_arguments, print_table, read_list, score,
                     speaker_of, tool_in, write_list)

ROOT = Path(__file__).resolve().parents[2]
TIMED_CALLS = 100
PACKET_BYTES = 320
sys.path.append(str(ROOT / "tests/integration"))


def cpu_seconds():
    return sum(os.times()[:4])


def network_model(build, corpus, work):
    path = work / "network.model"
    if not path.exists():
        subprocess.run([tool_in(build), "add-network", os.environ["TIMBRE_NETWORK"],
                        corpus / "train/train.tsv", "--noise", corpus / "noise", "-o", path],
                       check=True)
    return path


def sherpa(network):
    return importlib.import_module("sherpa").Extractor(network)


def signed_network(work):
    """Timbre drops a Relu on the embedding, so sherpa-onnx is given the same favour."""
    model = onnx.load(os.environ["TIMBRE_NETWORK"])
    for node in model.graph.node:
        if node.op_type == "Relu" and node.output[0] == model.graph.output[0].name:
            node.op_type = "Identity"
    onnx.save(model, str(work / "signed.onnx"))
    return work / "signed.onnx"


def sherpa_scores(network, enroll, trials, output):
    """The cosines of whole files' embeddings."""
    extractor = sherpa(network)
    speakers = {row["id"]: row for row in read_list(enroll)}
    rows = read_list(trials)
    embeddings = {path: extractor.embed(*soundfile.read(path, dtype="float32"))
                  for path in {row["path"] for row in [*speakers.values(), *rows]}}
    return write_list(output, [
        {**row, "gender": speakers[row["id"]]["gender"],
         "score": embeddings[row["path"]] @ embeddings[speakers[row["id"]]["path"]]}
        for row in rows])


def percent(value, digits):
    return "" if value is None else f"{100 * value:.{digits}f}"


def accuracy(build, scores):
    figures = evaluate(build, scores, "--resamples", "0")
    return [percent(figures["eer"], 1), percent(figures.get("true_accepts"), 1),
            *(percent(figures[sex].get("true_accepts"), 1) for sex in ("female", "male")),
            percent(figures.get("false_accepts"), 2)]


HEADER = ["EER %", "True accepts %", "Women %", "Men %", "False accepts %"]


def files(build, corpus, work, model):
    lists = dev_lists(corpus, "phone")
    audio_seconds = sum(soundfile.info(path).duration
                        for path in {row["path"] for name in lists for row in read_list(name)})
    shipped = ROOT / "models/default/timbre.model"
    systems = {"With the network": lambda out: score(build, model, *lists, out, "--threads", "1"),
               "sherpa-onnx": lambda out: sherpa_scores(signed_network(work), *lists, out),
               "Shipped model": lambda out: score(build, shipped, *lists, out, "--threads", "1")}
    rows = []
    for name, run in systems.items():
        start = cpu_seconds()
        scores = run(work / f"{name}.tsv")
        cost = 1000 * (cpu_seconds() - start) / audio_seconds
        rows.append([name, *accuracy(build, scores), f"{cost:.2f}"])
    print_table(["dev/phone", *HEADER, "CPU ms a second of audio"], rows)


def one_id_each(corpus, work):
    enroll, trials = map(read_list, dev_lists(corpus, "phone"))
    customers = {speaker_of(row["id"]): row for row in enroll}.values()
    ids = {row["id"] for row in customers}
    return [write_list(work / "one-enroll.tsv", list(customers)),
            write_list(work / "one-trials.tsv", [row for row in trials if row["id"] in ids])]


def cases(build, corpus, work, model):
    lists = dev_lists(corpus, "phone")
    rows = {"One id for each person": (one_id_each(corpus, work),),
            "The first 3 s of speech": (lists, "--speech-seconds", "3"),
            "The first 2 s": (lists, "--speech-seconds", "2"),
            "real": ([corpus / "real/enroll.tsv", corpus / "real/trials.tsv"],)}
    print_table(["With the network", *HEADER], (
        [name, *accuracy(build, score(build, model, *pair, work / "case.tsv", *options))]
        for name, (pair, *options) in rows.items()))


def samples_of(row):
    return soundfile.read(row["path"], dtype="int16")[0]


def time_calls(daemon, extractor, trials):
    """The two take turns, call by call, so that both meet the same machine."""
    client, theirs, speech, before = daemon.connect(), 0, 0, daemon.cpu_seconds()
    for trial in trials:
        samples = samples_of(trial)
        speech += client.verify(trial["id"], samples.tobytes(), chunk=PACKET_BYTES).speech_seconds
        started = time.process_time()
        extractor.embed((samples / 32768).astype("f"), 8000)
        theirs += time.process_time() - started
    ours = daemon.cpu_seconds() - before
    return [f"{speech / len(trials):.1f}", *(f"{1000 * each / len(trials):.1f}"
                                             for each in (ours, theirs)), f"{ours / theirs:.2f}"]


def decisions(build, corpus, work, model):
    """Live calls of 12 s through a daemon with 118 customers, and all its default checks."""
    os.environ["TIMBRE_BUILD"] = str(build)
    enroll, trials = map(read_list, dev_lists(corpus, "phone"))
    paths = random.Random(1).sample(sorted({row["path"] for row in trials
                                            if row["label"] == "target"}), 2 * TIMED_CALLS)
    random.Random(1).shuffle(trials)
    with tempfile.TemporaryDirectory(dir=work) as folder:
        daemon = importlib.import_module("timbred").Daemon(
            Path(folder), {"model": model, "threads": 1, "lockout.attempts": 0}).start()
        try:
            client, extractor = daemon.connect(), sherpa(os.environ["TIMBRE_NETWORK"])
            for row in enroll:
                client.enroll(row["id"], samples_of(row).tobytes())
            print_table(["A call to its decision", "Speech, s", "Timbre's CPU, ms",
                         "sherpa-onnx's", "Ratio"], (
                [name, *time_calls(daemon, extractor, {
                    row["path"]: row for row in trials
                    if row["label"] == label and row["path"] in chosen}.values())]
                for name, label, chosen in [("True callers", "target", paths[::2]),
                                            ("Impostors", "nontarget", paths[1::2])]))
        finally:
            daemon.stop()


def main():
    build, corpus, work = folders_from_arguments(__doc__)
    model = network_model(build, corpus, work)
    for part in files, cases, decisions:
        if part.__name__ in os.environ.get("PARTS", part.__name__):
            part(build, corpus, work, model)


if __name__ == "__main__":
    main()
