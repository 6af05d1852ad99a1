#!/usr/bin/python3
"""Times each stage of the engine on one core, beside Kaldi if its programs are on PATH.

    tests/bench/engine.py BUILD CORPUS WORK

WORK keeps the two paper models between runs; they are trained if they are missing.
"""

import os
import resource
import shutil
import subprocess

import soundfile

from dev_set import folders_from_arguments, paper_model, print_table

CALLS = 100
ROUNDS = 2
MODELS = 87  # the claimed speaker and the Tnorm cohort


def cpu_seconds(command, cwd):
    """The least CPU time of a shell command over a few runs."""
    times = []
    for _ in range(ROUNDS):
        before = resource.getrusage(resource.RUSAGE_CHILDREN)
        subprocess.run(command, shell=True, check=True, cwd=cwd, stderr=subprocess.DEVNULL)
        after = resource.getrusage(resource.RUSAGE_CHILDREN)
        times.append(after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime)
    return min(times)


def time_kaldi(calls, work):
    """Microseconds a frame for each step, less start-up and the reading of features."""
    seconds = 0
    with open(work / "wav.scp", "w") as scp:
        for number, call in enumerate(calls):
            samples, rate = soundfile.read(call, dtype="int16")
            soundfile.write(work / f"{number}.wav", samples, rate)
            print(f"{number:04} {number}.wav", file=scp)
            seconds += len(samples) / rate
    start_up = cpu_seconds("copy-feats --help", work)
    features = cpu_seconds(
        "compute-mfcc-feats --dither=0 --sample-frequency=8000 --frame-length=30 --frame-shift=15"
        " --num-mel-bins=24 --low-freq=200 --high-freq=3700 --num-ceps=12 --use-energy=false"
        " --window-type=hamming scp:wav.scp ark:- | add-deltas ark:- ark:-"
        " | apply-cmvn-sliding --norm-vars=true ark:- ark:feats.ark", work) - 3 * start_up
    if not (work / "kaldi.ubm").exists():
        subprocess.run("gmm-global-init-from-feats --num-gauss=1024 --num-iters=4"
                       " --min-gaussian-occupancy=0 --min-gaussian-weight=0"
                       " ark:feats.ark kaldi.ubm",
                       shell=True, check=True, cwd=work, stderr=subprocess.DEVNULL)
    reading = cpu_seconds("copy-feats ark:feats.ark ark:/dev/null", work)
    top = cpu_seconds("gmm-gselect --n=5 kaldi.ubm ark:feats.ark ark:top.ark", work) - reading
    model = cpu_seconds("gmm-global-get-frame-likes --gselect=ark:top.ark kaldi.ubm ark:feats.ark"
                        " ark:/dev/null", work) - reading
    model -= cpu_seconds("copy-gselect ark:top.ark ark:/dev/null", work) - start_up
    em = cpu_seconds("gmm-global-acc-stats kaldi.ubm ark:feats.ark acc", work) - reading
    steps = {"features": features, "top": top, "models": MODELS * model, "em": em}
    return {name: time * 1e6 / (seconds / 0.015) for name, time in steps.items()}


def time_timbre(build, model, enrollment, calls):
    output = subprocess.check_output([build / "tests/bench/stages", model, enrollment, *calls])
    return {name.decode(): float(value) for name, value in map(bytes.split, output.splitlines())}


def rows(paper, multikey, shipped, kaldi):
    """Each row's name, Timbre's time and Kaldi's. Kaldi too is spared the frames of no speech."""
    def whole(timbre):
        share = timbre["speech_frames"] / timbre["frames"]
        return kaldi["features"] + share * (kaldi["top"] + kaldi["models"])

    front = kaldi["features"] + kaldi["top"]
    return [
        ("MFCC, deltas and normalisation", paper["gate_and_features"] - paper["gate"],
         kaldi["features"]),
        ("Speech gate", paper["gate"], 0),
        ("Exhaustive top 5 of 1024", paper["exhaustive_search"], kaldi["top"]),
        ("One key at width 128", paper["search"], kaldi["top"]),
        ("Several keys at width 64", multikey["search"], kaldi["top"]),
        ("One speaker and 86 Tnorm models", multikey["search_and_scoring"] - multikey["search"],
         kaldi["models"]),
        ("`paper`, audio to score", paper["audio_to_score"], whole(paper)),
        ("`paper-multikey`, audio to score", multikey["audio_to_score"], whole(multikey)),
        ("One EM iteration", paper["em_iteration"], kaldi["em"]),
        ("Shipped model, audio to decision", shipped["audio_to_score"], front),
        ("The same with every look", shipped["audio_to_score_with_looks"], front),
    ]


def main():
    build, corpus, work = folders_from_arguments(__doc__)
    os.environ["OPENBLAS_NUM_THREADS"] = "1"
    calls = sorted((corpus / "dev/phone/test").iterdir())[::7][:CALLS]
    enrollment = min((corpus / "dev/phone/enroll").iterdir())
    paper = paper_model(build, corpus, work, "paper")
    models = [paper, paper_model(build, corpus, work, "paper-multikey", "--ubm-from", paper),
              build / "models/default/timbre.model"]
    timbre = [time_timbre(build, model, enrollment, calls) for model in models]
    kaldi = dict.fromkeys(["features", "top", "models", "em"], 0)
    if shutil.which("gmm-gselect"):
        kaldi = time_kaldi(calls, work)

    print_table(["Work", "Timbre, µs a frame", "Kaldi", "Times faster"],
                [[name, f"{ours:.2f}", *([f"{theirs:.1f}", f"{theirs / ours:.1f}"] if theirs
                                         else ["", ""])]
                 for name, ours, theirs in rows(*timbre, kaldi)])
    print(f"\nPeak: {timbre[0]['multiply_adds_per_us'] / 1000:.0f} G multiply-adds a second.")


if __name__ == "__main__":
    main()
