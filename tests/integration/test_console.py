"""The console's pages, in a real browser."""

import subprocess

import pytest

import voices
from browser import Browser
from cli_support import enrollment_file, take_file
from listening import Listened
from test_deploy import plain_build
from web import HTTP, Api, url
from wire import reason, refusal

# A browser opens spare connections, which delay a stop until they time out.
pytestmark = [plain_build, pytest.mark.settings({**HTTP, "limits.handshake_time": "10s"})]
ID = "<img src=x onerror=alert(1)>/../?a=%41&b#'\"+\u202e"
REFERENCE = "</script><b>call</b> javascript:alert(2)&call=%2F#?"


@pytest.fixture(scope="module")
def chromium(tmp_path_factory):
    microphone = take_file(tmp_path_factory.mktemp("microphone"), "en", 5)
    browser = Browser(microphone)
    yield browser
    browser.driver.quit()


@pytest.fixture
def page(chromium, daemon):
    yield chromium
    assert chromium.texts("main :is(img, b)") == []
    chromium.driver.execute_script("sessionStorage.clear()")
    chromium.driver.get("about:blank")
    assert chromium.errors() == []


@pytest.fixture
def customer(client):
    assert reason(client.enroll(ID, voices.enrollment("en"), consent=REFERENCE)) == "enrolled"
    return client


def test_signing_in_and_the_pages_of_each_right(page, client, daemon):
    headers = Api(daemon, "none")("GET", "/").headers
    assert "default-src 'none'" in headers["Content-Security-Policy"]
    assert "unsafe" not in headers["Content-Security-Policy"]
    page.driver.get(url(daemon, "/"))
    page.see("Sign in")
    page.type("token", "wrong\n")
    page.see("The token is unknown")
    for right, pages, first in [
            ("admin", ["Calls", "Customers", "Fraud", "Report"], "No call is being listened to"),
            ("review", ["Calls", "Customers", "Fraud", "Report"], "No calls match"),
            ("fraud", ["Fraud"], "Nothing is waiting for review"),
            ("enroll", ["Try it"], "lacks the verify right"),
            ("verify", ["Try it"], "lacks the enroll right")]:
        page.type("token", client.credential(f"<b>{right}", right) + "\n")
        page.see(f"<b>{right}", first)
        assert page.texts("nav a") == pages
        page.press("Sign out")
    page.type("token", client.credential("pbx", "media") + "\n")
    page.see('"pbx" lacks', within="#sign-in")
    assert page.driver.execute_script("return sessionStorage.length + localStorage.length") == 0

    page.sign_in(daemon, client.credential("leaver", "review"))
    page.driver.get(url(daemon, "/#try"))
    page.see("rights do not include")
    page.press("Calls")
    client.ask("credential_revoke", name="leaver")
    page.see("Sign in", "revoked")


def test_calls_live_and_past(page, customer, daemon):
    page.sign_in(daemon, customer.credential("analyst", "review"))
    call = Listened(customer, ID, reference=REFERENCE)
    page.see(REFERENCE, ID, "Verifying", within="section:first-of-type")
    call.feed(voices.take("en"))
    page.see(ID, "Accepted", within="section:first-of-type")
    page.press(REFERENCE)
    page.see("The voice matches the voiceprint", "Listening began")
    call.feed(voices.take("en", 1) + voices.speech("it", 60, 20)).finish()
    page.see("Another person is speaking", "Call ended")
    assert [len(page.texts(f"svg {mark}")) for mark in
            ("circle.accept", "line.finding", "circle.reject", "line.threshold")] == [1, 1, 1, 2]
    assert page.texts("main button") == []

    customer.verify(ID, voices.speech("en", 100, 1))
    page.press("Calls")
    page.see("Takeover", "Voice does not match", "Too little speech")
    page.type("decision", "Inconclusive")
    page.press("Filter")
    page.wait(lambda: page.texts("tbody .badge") == ["Inconclusive"])
    page.press(f"Row {customer.audit(action='verify')[0].sequence}")
    page.see("more are needed")


@pytest.mark.settings({"lockout.attempts": 1})
def test_customers_are_searched_unlocked_and_erased(page, customer, daemon):
    customer.enroll("other", voices.enrollment("fr"))
    customer.verify(ID, voices.take("it"))
    analyst = customer.credential("analyst", "review")
    for token, buttons in (analyst, []), (None, ["Unlock", "Erase…"]):
        page.sign_in(daemon, token).press("Customers")
        page.see("other")
        page.type("search", "<img\n")
        page.wait(lambda: page.texts("tbody a") == [ID])
        page.press(ID)
        page.see("Locked until", REFERENCE, "Verification")
        assert page.texts("main button") == buttons
        if token:
            page.press("Sign out")
    page.press("Unlock")
    page.see("Unlocked", within="tbody")
    assert not customer.ask("show", name=ID).locked_until_ms
    page.press("Erase…")
    page.press("Cancel")
    page.press("Erase…")
    page.press("Erase")
    page.see("This id is not enrolled")
    assert refusal(customer.ask, "show", name=ID) == "not_found"
    assert len(customer.audit(action="delete")) == 1


def test_the_fraud_queue_and_the_report(page, customer, daemon):
    customer.enroll("twin", voices.speech("en", 60, 30))
    customer.call("watchlist_add", voices.enrollment("it"), name="<b>entry</b>")
    assert reason(customer.verify(ID, voices.take("it"), reference=REFERENCE)) == "watchlist"
    page.sign_in(daemon, customer.credential("auditor", "review")).press("Fraud")
    page.see("Watchlist hit", within="tbody")
    assert page.texts("main button") == ["Filter"]
    page.press("Sign out")
    page.sign_in(daemon, customer.credential("analyst", "fraud"))
    page.see("Watchlist hit", "Linked accounts", ID, REFERENCE, "<b>entry</b>", within="tbody")
    page.press("Confirm")
    page.wait(lambda: page.texts("tbody .badge") == ["Linked accounts"])
    page.press("Dismiss")
    page.see("Nothing is waiting")
    assert [row.mark for row in customer.audit(finding="any")] == ["genuine", "fraud"]
    page.press("Remove…")
    page.press("Remove")
    page.see("The watchlist is empty")
    page.press("Sign out")

    page.sign_in(daemon).press("Calls")
    page.press(REFERENCE)
    page.press("Fraud", within="main")
    page.wait(lambda: page.texts(".badge.fraud") == ["Confirmed fraud"] * 2)
    page.press("Report")
    page.see("100.0% rejected", "0.5% promised", "Watchlist hit\t1\t1\t0\t0", "SQLite")
    page.type("from", "01012020")
    page.type("to", "01012020")
    page.press("Show")
    page.see("No call was decided")
    daemon.stop()
    page.press("Customers")
    page.see("The daemon does not answer", "Retry")


@pytest.mark.settings({"retention.failed_voices": "30d", "lockout.attempts": 0})
def test_a_voice_that_tried_many_ids_is_put_on_the_watchlist(page, client, daemon):
    for number, voice in enumerate(["en", "fr", "ru"]):
        client.enroll(voice, voices.enrollment(voice))
        client.verify(voice, voices.take("it", number), decide_at_end=True)
        page.wait(lambda: client.ask("status").live_calls == 0)
    page.sign_in(daemon, client.credential("analyst", "fraud")).press("Watch…")
    page.type("name", "<b>caller</b>\n")
    page.see("<b>caller</b>", within="tbody")
    assert reason(client.verify("en", voices.take("it", 5))) == "watchlist"


def test_trying_it_with_files_and_the_microphone(page, client, daemon, tmp_path):
    def choose(step, path):
        page.find(f"#{step} [type=file]").send_keys(str(path))

    page.sign_in(daemon).press("Try it")
    page.type("id", ID)
    (tmp_path / "notes.txt").write_text("not audio")
    choose("enroll", tmp_path / "notes.txt")
    page.see("cannot read this file as audio")
    subprocess.run(["sox", enrollment_file(tmp_path), tmp_path / "en.flac"], check=True)
    choose("enroll", tmp_path / "en.flac")
    page.see("Enrolled", within="#enroll")
    choose("verify", take_file(tmp_path, "it"))
    page.see("Rejected", within="#verify")

    page.press("Record", within="#verify")
    page.wait(lambda: "".join(page.texts(".recording strong")) >= "0:08")
    page.press("Stop and send")
    page.see("Accepted", within="#verify")
    assert [row.decision for row in client.audit(id=ID)] == ["accept", "reject", "accept"]
