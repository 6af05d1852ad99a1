"""Daemons that share a PostgreSQL database, and HAProxy in front of them."""

import contextlib
import os
import re
import shutil
import socket
import subprocess

from monitoring import MONITORED, metrics_port
from postgres import reserve_port
from programs import ROOT
from timbred import SMALL, Daemon, wait_until


class Cluster(contextlib.ExitStack):
    def __init__(self, folder, url):
        super().__init__()
        self.folder, self.url, self.nodes = folder, url, []

    def prepare(self, settings=(), joins=True):
        """A daemon that has yet to start, with a copy of the first one's state directory."""
        node = Daemon(self.folder / f"node{len(self.nodes)}",
                      {"store.url": self.url, **SMALL, **MONITORED, **dict(settings)})
        if self.nodes and joins:
            shutil.copytree(self.nodes[0].state, node.state)
        self.nodes.append(node)
        self.callback(node.stop)
        return node

    def add(self, settings=()):
        return self.prepare(settings).start()

    def fixed_address(self):
        return "127.0.0.1:%d" % self.enter_context(reserve_port()).getsockname()[1]

    def balance(self):
        """Starts HAProxy with the shipped configuration, changed only in its addresses."""
        front, nodes = self.fixed_address(), iter(self.nodes)

        def locate(_):
            node = next(nodes)
            return f"{node.server} check port {metrics_port(node)}"

        text = (ROOT / "deploy/haproxy.cfg").read_text().replace("bind :7410", f"bind {front}")
        text, count = re.subn(r"\S+:7410 check port 7412", locate, text)
        assert count == len(self.nodes) and "192.0.2." not in text and front in text
        if os.geteuid():  # only root may change its user
            text = re.sub(r"(?m)^ +(user|group) .*", "", text)
        (self.folder / "haproxy.cfg").write_text(text)
        self.proxy_log = self.folder / "haproxy.log"
        with open(self.proxy_log, "w") as log:
            proxy = subprocess.Popen(["/usr/sbin/haproxy", "-db", "-n", "200", "-f",
                                      self.folder / "haproxy.cfg"], stdout=log, stderr=log)
        self.proxy = proxy
        self.callback(proxy.wait)
        self.callback(proxy.kill)
        address = "127.0.0.1", int(front.rpartition(":")[2])
        wait_until(lambda: proxy.poll() is not None or is_listening(address))
        assert proxy.poll() is None, self.proxy_log.read_text()
        return address

    def is_routed(self, node):
        """Whether HAProxy sends it connections."""
        changes = re.findall(rf"nodes/node{self.nodes.index(node) + 1} is (UP|DOWN)",
                             self.proxy_log.read_text())
        return changes[-1:] != ["DOWN"]


def is_listening(address):
    with socket.socket() as probe:
        return probe.connect_ex(address) == 0
