"""A daemon's HTTP endpoints."""

import http.client
import re

from wire import PATIENCE

MONITORED = {"metrics.listen": "127.0.0.1:0"}


def metrics_port(daemon):
    return int(re.search(r"serving metrics on [\d.]+:(\d+)", daemon.log)[1])


def fetch(daemon, path, method="GET", **options):
    connection = http.client.HTTPConnection("127.0.0.1", metrics_port(daemon), timeout=PATIENCE)
    try:
        connection.request(method, path, **options)
        response = connection.getresponse()
        return response.status, response.read().decode()
    finally:
        connection.close()


def is_ready(daemon):
    return fetch(daemon, "/readyz")[0] == 200


def metrics(daemon):
    """By series, without the prefix: 'refusals_total{code="busy"}'."""
    lines = (line.rpartition(" ") for line in fetch(daemon, "/metrics")[1].splitlines())
    return {name.removeprefix("timbre_"): float(value)
            for name, _, value in lines if name[0] != "#"}
