// Live calls, and the list of past ones.
import { audit, get } from "../api.js";
import { card, field, filters, h, heading, input, loading, paged, select, table } from "../dom.js";
import * as rows from "../rows.js";
import * as words from "../words.js";
import { timelinePage } from "./timeline.js";

function liveState(call) {
  if (call.accepted) return rows.badge("accept", "Accepted");
  if (call.pending) return rows.badge("live", "Verifying");
  if (call.decision === "accept") return rows.badge("reject", "Accept withdrawn");
  if (call.id) return [rows.decisionBadge(call), rows.reasonOf(call)];
  return rows.badge("live", "Listening");
}

async function liveCalls() {
  const { calls, older } = await get("calls");
  return [
    table([
      ["Started", (call) => words.time(call.started_ms), "time"],
      ["Call", (call) => call.reference && rows.callLink(call)],
      ["Customer", (call) => rows.customerLink(call.id)],
      ["State", liveState],
      ["Findings", (call) => Object.keys(words.FINDINGS).filter((kind) => call[kind])
        .map(rows.findingBadge)],
      ["Speech", (call) => `${call.speech_seconds} s`, "number"],
    ], calls, "No call is being listened to."),
    older && h("p.more.hint", `${words.count(older)} older calls are not shown.`),
  ];
}

// Joins the rows of each open call, which come newest first, under its latest decision.
function groupByCall(auditRows) {
  const calls = new Map();
  for (const row of auditRows) {
    const key = (row.action === "listen" && row.reference) || row.sequence;
    if (!calls.has(key)) calls.set(key, { row, findings: new Set() });
    const call = calls.get(key);
    if (row.decision && !call.row.decision) call.row = row;
    if (row.finding) call.findings.add(row.finding);
    if (row.reason === "watchlist") call.findings.add("watchlist");
  }
  return [...calls.values()];
}

function pastCalls({ id, reference, decision, reason, day }) {
  const wanted = { calls: true, id, reference, decision, reason, ...words.period(day, day) };
  return paged((cursor) => audit({ ...wanted, cursor }), (auditRows) => table([
    ["Time", ({ row }) => words.time(row.time_ms), "time"],
    ["Call", ({ row }) => rows.callLink(row)],
    ["Customer", ({ row }) => rows.customerLink(row.id)],
    ["Decision", ({ row }) => rows.decisionBadge(row) || h("span.hint", "None")],
    ["Reason", ({ row }) => rows.reasonOf(row)],
    ["Findings", ({ row, findings }) =>
      [[...findings].map(rows.findingBadge), rows.markBadge(row)]],
    ["Speech", ({ row }) => row.decision && words.seconds(row.speech_seconds), "number"],
  ], groupByCall(auditRows), "No calls match."));
}

export function callsPage(query) {
  if (query.call || query.row) return timelinePage(query);
  return [
    heading("Calls", "Open any call to see why it was decided as it was."),
    card([h("i.pulse"), "Live"], loading(liveCalls, 1000)),
    card("History",
      filters("calls", "Filter",
        field("Customer", input("id", query.id)),
        field("Call reference", input("reference", query.reference)),
        field("Decision", select("decision", query.decision, { "": "Any", ...words.DECISIONS })),
        field("Reason", select("reason", query.reason, { "": "Any", ...words.REASONS })),
        field("Day", input("day", query.day, { type: "date" }))),
      pastCalls(query)),
  ];
}
