"""What is installed and shipped: programs, library, examples, unit, settings and manuals."""

import os
import re
import shutil
import subprocess

import pytest

import timbred
import voices
from cli_support import answer, enrollment_file, printed, take_file
from monitoring import MONITORED, is_ready, metrics
from pbx import AUDIOSOCKET, Pbx, packets
from programs import BUILD, ROOT, TIMBRE, TIMBRE_MODEL, TIMBRED, is_sanitized

plain_build = pytest.mark.skipif(is_sanitized(), reason="it would test the sanitizers' runtime")


def run(*command, **options):
    done = subprocess.run(command, capture_output=True, text=True, **options)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout + done.stderr


def install(stage):
    run("meson", "install", "-C", BUILD, "--no-rebuild", "--destdir", stage)
    return next(stage.rglob("bin/timbred")).parents[1]


@plain_build
def test_an_installation_works_anywhere(tmp_path, monkeypatch, start_daemon):
    stage = tmp_path / "stage"
    prefix = install(stage)
    config = next(stage.rglob("timbred.conf"))
    config.write_text("threads = 1\n")
    install(stage)
    assert config.read_text() == "threads = 1\n"

    monkeypatch.chdir("/")
    monkeypatch.setattr(timbred, "TIMBRED", prefix / "bin/timbred")
    monkeypatch.setattr(timbred, "TIMBRE", prefix / "bin/timbre")
    trace = tmp_path / "trace"
    run("strace", "-o", trace, "-e", "trace=%file", prefix / "bin/timbre-model", "info")
    assert str(prefix / "share/timbre") in trace.read_text()
    assert f"{ROOT}/" not in trace.read_text().replace(str(tmp_path), "")
    daemon = start_daemon()
    answer(daemon, "enroll", "alice", enrollment_file(tmp_path))

    library = next(prefix.rglob("libtimbre.so"))
    flags = run("pkg-config", "--cflags", "--libs", next(prefix.rglob("timbre.pc")),
                env={**os.environ, "PKG_CONFIG_SYSROOT_DIR": str(stage),
                     "PKG_CONFIG_ALLOW_SYSTEM_CFLAGS": "1", "PKG_CONFIG_ALLOW_SYSTEM_LIBS": "1"})
    run("cc", ROOT / "client/examples/verify.c", *flags.split(), "-o", tmp_path / "verify")
    run("sox", take_file(tmp_path), tmp_path / "take.ul")
    with open(tmp_path / "take.ul") as audio:
        assert run(tmp_path / "verify", daemon.server, daemon.token_file, "alice", stdin=audio,
                   env={"LD_LIBRARY_PATH": str(library.parent)}).startswith("match")


def test_the_library_exports_its_header_and_nothing_else():
    header = (ROOT / "client/lib/timbre.h").read_text()
    declared = re.findall(r"^\w.*?\b(timbre_\w+)\(", header, re.M)
    symbols = run("nm", "-D", "--defined-only", BUILD / "client/lib/libtimbre.so")
    assert set(re.findall(r" [^A] (\w+)", symbols)) == set(declared)


def test_the_examples_enroll_and_verify(daemon, tmp_path):
    run("protoc", f"--proto_path={ROOT}/proto", f"--python_out={tmp_path}", "timbre.proto")
    said = run(ROOT / "client/examples/enroll_and_verify.py", daemon.server, daemon.token_file,
               "alice", enrollment_file(tmp_path), take_file(tmp_path),
               env={"PYTHONPATH": str(tmp_path)})
    assert re.findall(r"^\w+", said, re.M) == ["REASON_ENROLLED", "REASON_MATCH"]
    audio = subprocess.check_output(["sox", take_file(tmp_path, "en", 1), "-t", "ul", "-"])
    command = [BUILD / "client/example-verify", daemon.server, daemon.token_file, "alice"]
    for status in (0, 1):  # the second time it is a replay
        assert subprocess.run(command, input=audio).returncode == status


@plain_build
def test_the_demo_runs_and_leaves_nothing(tmp_path):
    """With ninja stubbed, since other tests are using the build."""
    (tmp_path / "bin").mkdir()
    (tmp_path / "bin/ninja").symlink_to(shutil.which("true"))
    said = run(ROOT / "deploy/demo.sh",
               env={**os.environ, "TIMBRE_BUILD": str(BUILD), "TMPDIR": str(tmp_path),
                    "PATH": f"{tmp_path}/bin:{os.environ['PATH']}"})
    assert "accept (match)" in said and "by hand" in said
    assert [path.name for path in tmp_path.iterdir()] == ["bin"]


def test_the_example_configuration_is_the_daemons_own():
    assert (ROOT / "deploy/timbred.conf").read_text() == run(TIMBRED, "--print-config"), \
        "run: timbred --print-config > deploy/timbred.conf"
    run(TIMBRED, "--config", ROOT / "deploy/timbred.conf", "--check")


@pytest.mark.parametrize("page, source", [
    ("timbre.1", [TIMBRE, "bench", "--help"]),
    ("timbre-model.1", [TIMBRE_MODEL, "train", "--help"]),
    ("timbred.8", [TIMBRED, "--help"]),
    ("timbred.conf.5", [TIMBRED, "--print-config"]),
])
def test_man_pages_are_sound_and_complete(page, source):
    assert run("mandoc", "-T", "lint", "-W", "warning", BUILD / "docs" / page) == ""
    terms = re.findall(r"^(?:  (?:-., )?(?=--)|#)([\w-]+)", run(*source), re.M)
    tags = "".join(re.findall(r"^\.TP\n(.*)", (BUILD / "docs" / page).read_text(), re.M))
    assert len(terms) > 5 and all(term in tags.replace("\\-", "-") for term in terms)


@pytest.mark.parametrize("program, typed, offered", [
    (TIMBRE, "ver", "verify"),
    (TIMBRE, "--json key ''", "rotate list drop"),
    (TIMBRE, "verify alice --ra", "--raw --rate"),
    (TIMBRE, "verify --raw ''", "ulaw alaw s16le"),
    (TIMBRE, "verify alice ''", ""),
    (TIMBRED, "--sta", "--state-dir"),
    (TIMBRE_MODEL, "train --o", "--output"),
])
def test_completion(program, typed, offered):
    script = f"""source "$0"; COMP_WORDS=("$1" {typed}); COMP_CWORD=$((${{#COMP_WORDS[@]}} - 1))
                 _timbre "$1" "${{COMP_WORDS[-1]}}" "${{COMP_WORDS[-2]}}"
                 echo "${{COMPREPLY[*]}}" """
    assert run("bash", "-c", script, ROOT / "deploy/completion.bash", program).strip() == offered


@plain_build
def test_the_units_are_sound_and_hardened(tmp_path):
    service = tmp_path / "timbred.service"
    service.write_text(re.sub(r"=/\S+/timbred ", f"={TIMBRED} ",
                              (BUILD / "deploy/timbred.service").read_text()))
    listener = shutil.copy(ROOT / "deploy/systemd/timbred.socket", tmp_path)
    assert run("systemd-analyze", "verify", "--man=no", "--recursive-errors=no", service,
               listener) == ""
    run("systemd-analyze", "security", "--offline=true", "--threshold=15", service)


def system_calls(names):
    """Expands systemd's @groups."""
    calls = {name for name in names if not name.startswith("@")}
    for group in set(names) - calls:
        listing = run("systemd-analyze", "syscall-filter", group)
        calls |= system_calls(re.findall(r"^ +(@?[\w-]+)$", listing, re.M))
    return calls


@plain_build
@pytest.mark.parametrize("store_settings", ["sqlite", "postgresql"], indirect=True)
def test_the_unit_allows_what_is_called(start_daemon, store_settings, make_certificate, tmp_path,
                                        monkeypatch):
    unit = (BUILD / "deploy/timbred.service").read_text()
    allowed = system_calls(re.search("^SystemCallFilter=(@.*)", unit, re.M)[1].split())
    denied = system_calls(re.search("^SystemCallFilter=~(.*)", unit, re.M)[1].split())
    certificate, key = make_certificate()
    monkeypatch.setenv("TIMBRE_TLS_CA", str(certificate))
    monkeypatch.setenv("TIMBRE_TLS_NAME", "localhost")
    trace = tmp_path / "trace"
    daemon = start_daemon({"tls.certificate": certificate, "tls.key": key, **AUDIOSOCKET,
                           **MONITORED}, wrapper=["strace", "-D", "-f", "-o", trace])
    pbx = Pbx(daemon).send(packets(voices.take("en", 1)))
    pbx.hang_up()
    assert is_ready(daemon) and metrics(daemon)
    run("sox", take_file(tmp_path), "-r", "16000", tmp_path / "wide.wav")
    for command in (["enroll", "alice", enrollment_file(tmp_path)],
                    ["verify", "alice", tmp_path / "wide.wav"], ["identify", tmp_path / "wide.wav"],
                    ["verify", "alice", "--call", str(pbx.call)],
                    ["watchlist", "add", "carlo", enrollment_file(tmp_path, "it")],
                    ["credential", "create", "ivr", "--rights", "verify"], ["audit"], ["reload"],
                    ["key", "rotate", "--prepare"], ["key", "rotate"], ["delete", "alice"]):
        printed(daemon, *command)
    if not store_settings:
        printed(daemon, "backup", tmp_path / "backup.db")
    run(*daemon.command(), "--reset-admin-token")
    pid = daemon.process.pid
    daemon.stop()
    timbred.wait_until(lambda: re.search(rf"^{pid} +\+\+\+ exited", trace.read_text(), re.M))

    made = set(re.findall(r"^\d+ +(\w+)\(", trace.read_text(), re.M))
    if os.geteuid() == 0:
        made.discard("fchown")  # SQLite's, and only as root
    assert {"accept4", "exit_group"} <= made and made - (allowed - denied) == set()
    families = re.search("^RestrictAddressFamilies=(.*)", unit, re.M)[1].split()
    # glibc does without netlink, which it only asks for the machine's own addresses.
    assert set(re.findall(r" socket\((AF_\w+)", trace.read_text())) <= {*families, "AF_NETLINK"}
    assert "PROT_WRITE|PROT_EXEC" not in trace.read_text()


def test_only_a_log_that_goes_to_the_journal_goes_without_timestamps(daemon):
    log = daemon.log_path.stat()
    for inode, start in (log.st_ino, r"<\d>"), (log.st_ino + 1, r"\d{4}-\d\d-\d\dT"):
        daemon.environment["JOURNAL_STREAM"] = f"{log.st_dev}:{inode}"
        assert all(re.match(start, line) for line in daemon.restart().log.splitlines())


def test_the_unit_keeps_the_directory_that_a_socket_may_be_in():
    unit = (BUILD / "deploy/timbred.service").read_text().splitlines()
    assert {"RuntimeDirectory=timbre", "RuntimeDirectoryPreserve=yes"} <= set(unit)


@plain_build
def test_the_build_can_be_set_up_without_cmocka(tmp_path):
    finder = tmp_path / "pkg-config"
    finder.write_text('#!/bin/sh\ncase "$*" in *cmocka*) exit 1;; esac\nexec pkg-config "$@"\n')
    finder.chmod(0o755)
    assert "cmocka is not installed" in run("meson", "setup", tmp_path / "build", ROOT, env={
        **os.environ, "PKG_CONFIG": str(finder), "CMAKE": "false"})
