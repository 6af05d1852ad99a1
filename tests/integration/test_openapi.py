"""The OpenAPI document, against the protocol, the daemon and two tools that read it."""

import json
import os
import subprocess
import urllib.request

import pytest

from programs import TIMBRED
from voices import take, write_wav
from web import HTTP, Api, tool, url
from wire import pb

pytestmark = pytest.mark.settings({**HTTP, "audiosocket.wait": "10ms"})
DIRECT = {**os.environ, "no_proxy": "*", "NO_PROXY": "*"}


def test_it_is_served_to_anyone_and_has_every_operation(daemon):
    opener = urllib.request.build_opener(urllib.request.ProxyHandler({}))
    served = json.load(opener.open(url(daemon, "/openapi.json")))
    assert served == json.loads(subprocess.check_output([TIMBRED, "--print-openapi"]))
    operations = [each["operationId"]
                  for path in served["paths"].values() for each in path.values()]
    framing = {"stream", "hello", "open", "audio", "next_recording", "end", "cancel"}
    assert sorted(operations) == sorted(
        {*pb.ClientMessage.DESCRIPTOR.fields_by_name, "call_events"} - framing)


def test_schemathesis_finds_no_response_that_it_does_not_describe(daemon, bank, tmp_path):
    Api(daemon).ok("POST", "/v1/speakers/alice/verify?encoding=s16le", take("en"))
    (tmp_path / "schemathesis.toml").write_text("[parameters]\n'path.id' = 'alice'\n")
    checks = ["not_a_server_error", "status_code_conformance", "content_type_conformance",
              "response_schema_conformance", "negative_data_rejection", "ignored_auth"]
    done = subprocess.run(
        [tool("schemathesis"), "run", url(daemon, "/openapi.json"), "--checks", ",".join(checks),
         "--header", f"Authorization: Bearer {daemon.token}", "--phases", "fuzzing", "--seed", "1",
         "--max-examples", os.environ.get("TIMBRE_EXAMPLES", "5"), "--generation-database", "none",
         "--suppress-health-check", "all", "--request-timeout", "120"],
        cwd=tmp_path, env=DIRECT, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr


GENERATED_CLIENTS_PROGRAM = """
import sys
from timbre_client import AuthenticatedClient, models, types
from timbre_client.api.default import audit, call_state, credential_create, listen, show, verify

client = AuthenticatedClient(sys.argv[1], token=sys.argv[2])
result = verify.sync("alice", client=client, body=types.File(open("0.wav", "rb")), reference="r")
assert result.decision == models.Decision.ACCEPT and result.score > result.threshold
assert audit.sync(client=client, reference="r").rows[0].id == "alice"
assert show.sync("bob", client=client).code == models.Code.NOT_FOUND
listen.sync(client=client, body=types.File(open("1.wav", "rb")), reference="c", ids=["alice"])
state = call_state.sync("c", client=client)
assert state.accepted == ["alice"] and state.events[-1].event == models.EventKind.END
created = credential_create.sync(client=client, body=models.CredentialCreateBody.from_dict(
    {"name": "pbx", "rights": {"media": True}}))
assert created.rights.media and created.token
"""


def test_a_client_generated_from_it_works(daemon, bank, tmp_path):
    (tmp_path / "openapi.json").write_bytes(subprocess.check_output([TIMBRED, "--print-openapi"]))
    (tmp_path / "generator.json").write_text('{"post_hooks": []}')
    for number in range(2):
        write_wav(tmp_path / f"{number}.wav", take("en", number))
    subprocess.run([tool("openapi-python-client"), "generate", "--path", "openapi.json", "--meta",
                    "none", "--config", "generator.json", "--fail-on-warning"],
                   cwd=tmp_path, check=True)
    subprocess.run([tool("python"), "-c", GENERATED_CLIENTS_PROGRAM, url(daemon), daemon.token],
                   cwd=tmp_path, env=DIRECT, check=True)
