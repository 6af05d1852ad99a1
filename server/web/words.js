// The API's labels and numbers, as people read them.

export const DECISIONS = { accept: "Accepted", reject: "Rejected", inconclusive: "Inconclusive" };

export const REASONS = {
  match: "Voice matches",
  mismatch: "Voice does not match",
  uncertain: "Too close to call",
  too_little_speech: "Too little speech",
  too_noisy: "Too noisy",
  clipped: "Clipped audio",
  wrong_format: "Wrong audio format",
  two_voices: "More than one voice",
  shared_sound: "Resembles other customers too",
  watchlist: "On the watchlist",
  replay: "Replayed recording",
  locked: "Customer is locked",
  not_enrolled: "Not enrolled",
  abandoned: "Ended before an answer",
};

export const FINDINGS = {
  watchlist: "Watchlist hit",
  speaker_change: "Takeover",
  replay: "Replay",
  same_voice: "Linked accounts",
  many_ids: "Tried many ids",
};

export const MARKS = { fraud: "Confirmed fraud", genuine: "Confirmed genuine" };

export const ACTIONS = {
  verify: "Verification",
  listen: "Open call",
  enroll: "Enrollment",
  lock: "Locked",
  unlock: "Unlocked",
  delete: "Erased",
  expire: "Expired",
  opt_out: "Opted out",
  lift_opt_out: "Opt-out lifted",
  mark: "Marked",
};

const capital = (text) => text.charAt(0).toUpperCase() + text.slice(1);

// A label that the table lacks is shown as it is spelt.
export const label = (table, key) => table[key] || capital(key.replace(/_/g, " "));

export const sentence = (text) => `${capital(text)}.`;

export const count = (number) => number.toLocaleString("en");

export const percent = (share) => `${(100 * share).toFixed(1)}%`;

export const rate = (fraction) => `${Number((100 * fraction).toPrecision(2))}%`;

export const seconds = (number) => `${number.toFixed(1)} s`;

export const score = (number) => (number === null ? "" : number.toFixed(2));

// As on a stopwatch.
export const clock = (total) =>
  `${Math.floor(total / 60)}:${String(Math.floor(total % 60)).padStart(2, "0")}`;

// Times are in the browser's zone.
const inLocalTime = (options) => new Intl.DateTimeFormat("en-GB", options).format;

export const day = inLocalTime({ day: "numeric", month: "short" });
export const date = inLocalTime({ dateStyle: "medium" });
export const hour = inLocalTime({ timeStyle: "short" });
export const time = inLocalTime({ dateStyle: "medium", timeStyle: "medium" });

// The period from the start of one date field's day to the end of another's.
export function period(first, last) {
  const end = new Date(`${last}T00:00`);
  end.setDate(end.getDate() + 1);
  return { since_ms: new Date(`${first}T00:00`).getTime(), until_ms: end.getTime() };
}
