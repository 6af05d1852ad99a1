"""Checks that dependencies run one way: tests/layers.py BUILD_DIRECTORY

A module is a C file with its header. It depends on the modules that it includes, and on those
whose symbols its object file uses. No modules, and no folders, may depend on each other.
"""

import collections
import graphlib
import json
import os
import re
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]

# What each layer may use, together with all that those may use.
LAYERS = {
    "common": [],
    "proto": ["common"],
    "models/simd": ["common"],
    "models/speech": ["models/simd"],
    "models/evidence": ["models/speech"],
    "models/decision": ["models/evidence"],
    "models/engine": ["models/decision"],
    "models/train": ["models/engine"],
    "server/runtime": ["common"],
    "server/store": ["server/runtime"],
    "server/registry": ["server/store", "models/engine"],
    "server/streams": ["server/registry", "proto"],
    "server/calls": ["server/streams"],
    "server/operations": ["server/calls"],
    "server/session": ["server/operations"],
    "server/transport": ["server/session"],
    "server/media": ["server/transport"],
    "server": ["server/media"],
    "client/lib": ["proto"],
    "client": ["client/lib"],
}
PUBLIC_HEADER = "client/lib/timbre"


def layer_of(module):
    return max((layer for layer in LAYERS if module.startswith(layer + "/")), key=len, default=None)


def usable_from(layer):
    return {layer}.union(*map(usable_from, LAYERS[layer]))


def module_of(path):
    return os.path.splitext(os.path.relpath(path, ROOT))[0]


def includes():
    for folder in {layer.split("/")[0] for layer in LAYERS}:
        for path in (ROOT / folder).rglob("*.[ch]"):
            for header in re.findall(r'^#include "(.+)"', path.read_text(), re.MULTILINE):
                if (ROOT / header).exists():
                    yield module_of(path), module_of(ROOT / header)


def symbol_uses(build):
    modules = {command["output"]: module_of(build / command["file"])
               for command in json.loads((build / "compile_commands.json").read_text())}
    objects = [path for path in modules if layer_of(modules[path]) and (build / path).exists()]
    listing = subprocess.check_output(["nm", "-APg", *objects], cwd=build, text=True)
    definers, uses = collections.defaultdict(set), []
    for line in listing.splitlines():
        path, symbol, kind = line.split()[:3]
        if kind == "U":
            uses.append((modules[path[:-1]], symbol))
        else:
            definers[symbol].add(modules[path[:-1]])
    for user, symbol in uses:
        # The programs are linked apart, so a name may be defined in more than one.
        yield from ((user, definer) for definer in definers[symbol]
                    if layer_of(definer) in usable_from(layer_of(user))
                    or user.split("/")[0] == definer.split("/")[0])


def cycles(edges):
    """Cycles that share no edge, until none is left."""
    graph = collections.defaultdict(set)
    for user, used in edges:
        if user != used:
            graph[used].add(user)
    while True:
        try:
            graphlib.TopologicalSorter({key: sorted(graph[key]) for key in sorted(graph)}).prepare()
            return
        except graphlib.CycleError as error:
            cycle = error.args[1]
            yield " -> ".join(cycle)
            for user, used in zip(cycle, cycle[1:]):
                graph[used].discard(user)


def faults(build):
    included = set(includes())
    edges = included | set(symbol_uses(build))
    for user, used in sorted(edges):
        if not layer_of(user):
            yield f"{user} is in no layer"
        elif layer_of(used) not in usable_from(layer_of(user)):
            yield f"{user} may not use {used}"
    for user, used in sorted(included):
        if (layer_of(user), layer_of(used)) == ("client", "client/lib") and used != PUBLIC_HEADER:
            yield f"{user} includes {used}, which is private to the library"
    for cycle in cycles(edges):
        yield f"modules depend on each other: {cycle}"
    for cycle in cycles(map(os.path.dirname, edge) for edge in edges):
        yield f"folders depend on each other: {cycle}"


if __name__ == "__main__":
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    sys.exit("\n".join(faults(Path(sys.argv[1]).resolve())) or None)
