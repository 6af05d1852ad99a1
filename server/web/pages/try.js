// Enrolling and verifying from a file or the microphone.
import { may, path, request, rights } from "../api.js";
import { readFile, record } from "../audio.js";
import { meter } from "../charts.js";
import { button, card, field, h, heading, input, redraw, select } from "../dom.js";
import { badge, callLink, decisionBadge } from "../rows.js";
import * as words from "../words.js";

const STEPS = {
  enroll: {
    title: "1. Enroll",
    advice: "Talk for half a minute: describe your way to work, or read aloud.",
    longestSeconds: 60,
  },
  verify: {
    title: "2. Verify",
    advice: "Say something else for ten seconds. Then let a colleague try.",
    longestSeconds: 30,
  },
};

function describe(result) {
  const scored = result.score !== null;
  return [
    h("p", result.reason === "enrolled" ? badge("accept", "Enrolled") : decisionBadge(result)),
    h("p", words.sentence(result.message)),
    h("p.hint", `${words.seconds(result.speech_seconds)} of speech`,
      scored && ` · score ${words.score(result.score)}, ${words.score(result.threshold)} needed`,
      scored && may("review") && [" · ", callLink(result)]),
  ];
}

// Shows the microphone's level until the user stops it, or time is up.
async function listen(status, longestSeconds) {
  const level = h("div");
  let stop;
  const stopped = new Promise((resolve) => { stop = resolve; });
  const recording = await record((seconds, peak) => {
    redraw(level, h("strong", words.clock(seconds)), meter(Math.sqrt(peak), "speech"));
    if (seconds >= longestSeconds || !status.isConnected) stop();
  });
  const stopButton = h("button.primary", { type: "button", onclick: stop }, "Stop and send");
  redraw(status, h("div.recording", { "aria-live": "off" }, h("i.pulse"), level, stopButton));
  stopButton.focus();
  await stopped;
  return recording.finish();
}

function step(operation, { id, consent, channel }) {
  const { title, advice, longestSeconds } = STEPS[operation];
  if (!rights[operation]) {
    return card(title, h("p.empty", `This token lacks the ${operation} right.`));
  }
  const status = h("div.result", { role: "status" });
  async function send(getAudio) {
    if (!id.reportValidity()) return;
    try {
      const where = path`speakers/${id.value.trim()}/${operation}`;
      const { body, format } = await getAudio();
      if (!status.isConnected) return;
      redraw(status, h("p.hint", "Listening…"));
      const reference = `try-${crypto.getRandomValues(new Uint32Array(1))[0].toString(36)}`;
      const fields = { ...format, reference, consent: operation === "enroll" && consent.value };
      redraw(status, describe(await request("POST", where, fields, body)));
    } catch (failure) {
      redraw(status, h("p.error", words.sentence(failure.message)));
    }
  }
  const chooser = h("input", { type: "file", accept: "audio/*", hidden: true }, {
    async onchange() {
      const [file] = chooser.files;
      if (file) await send(() => readFile(file, channel.value));
      chooser.value = "";
    },
  });
  return card(title, { id: operation }, h("div.padded",
    h("p", advice),
    h("p.actions",
      button("button.primary", "Record", () => send(() => listen(status, longestSeconds))),
      button("button", "Choose a file…", () => chooser.click()), chooser),
    status));
}

export function tryPage() {
  const form = {
    id: input("id", "", { required: true, placeholder: "such as demo-1" }),
    consent: input("consent", "", { placeholder: "optional" }),
    channel: select("channel", "", { "": "The only one", 1: "Left", 2: "Right" }),
  };
  return [
    heading("Try it", "This makes a real voiceprint, which stays until it is erased. " +
      "The audio is not kept."),
    h("section.card", h("div.filters",
      field("Customer id", form.id), field("Where consent is on record", form.consent),
      field("Caller's channel in a file", form.channel))),
    h("div.columns", step("enroll", form), step("verify", form)),
  ];
}
