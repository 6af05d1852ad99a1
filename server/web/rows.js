// The parts of audit rows that several pages show.
import { path, request } from "./api.js";
import { button, h, link, name, notify } from "./dom.js";
import * as words from "./words.js";

export const badge = (kind, text) => h(`span.badge.${kind}`, text);

export const decisionBadge = ({ decision }) =>
  decision && badge(decision, words.label(words.DECISIONS, decision));

export const findingBadge = (finding) => badge("finding", words.label(words.FINDINGS, finding));

export const markBadge = ({ mark }) => mark && badge(mark, words.MARKS[mark]);

export const customerLink = (id) => id && link("customers", { id }, name(id));

// A call without a reference is named by its audit row.
export const callLink = ({ reference, sequence }) => (reference
  ? link("calls", { call: reference }, name(reference))
  : link("calls", { row: sequence }, `Row ${sequence}`));

export const isCall = ({ action }) => action === "verify" || action === "listen";

export const reasonOf = ({ decision, reason }) => decision && words.label(words.REASONS, reason);

// What a decision or a finding means, in a sentence.
export function explain(row) {
  const detail = name(row.detail);
  switch (row.finding) {
    case "watchlist":
      return ["The voice matches the watchlist entry ", detail, "."];
    case "same_voice":
      return row.reason === "enroll"
        ? ["The same voice was enrolled as ", customerLink(row.detail), "."]
        : ["Enrolled with the voice of the watchlist entry ", detail, "."];
    case "many_ids":
      return "This voice failed against several ids within a day.";
    default:
      if (row.message) return words.sentence(row.message);
      return row.decision ? `${reasonOf(row)}.` : row.detail && detail;
  }
}

// Sets the row's mark, or removes it if `mark` is empty.
export const markButton = (row, mark, label, done) => button("button.small", label, async () => {
  await request("POST", path`audit/${row.sequence}/mark`, { outcome: mark || "none" });
  row.mark = mark;
  notify(mark ? `${words.MARKS[mark]}.` : "The mark is removed.");
  done();
});
