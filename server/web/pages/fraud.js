// The queue of findings to confirm or dismiss, and the watchlist.
import { audit, get, may, path, request } from "../api.js";
import { ask, button, card, field, filters, h, heading, input, loading, name, notify, paged,
  refresh, select, table } from "../dom.js";
import * as rows from "../rows.js";
import * as words from "../words.js";

const STATES = { none: "Open", fraud: "Confirmed", genuine: "Dismissed" };

async function watch(row) {
  const answer = await ask("Put this voice on the watchlist?", [
    h("p", "Every call in this voice will be rejected."),
    field("Name of the entry", input("name", row.detail, { required: true })),
  ], "Add to the watchlist");
  if (!answer) return;
  await request("POST", path`flagged/${row.detail}/watch`, answer);
  notify("Added to the watchlist.");
  refresh();
}

async function unwatch(entry, reload) {
  const warning = h("p", "The voiceprint of ", name(entry.name), " is deleted for good.");
  if (!await ask("Remove this entry?", warning, "Remove")) return;
  await request("DELETE", path`watchlist/${entry.name}`);
  notify("Removed from the watchlist.");
  await reload();
}

function actions(row, again) {
  if (!may("fraud")) return rows.markBadge(row);
  return [
    row.finding === "many_ids" && button("button.small", "Watch…", () => watch(row)),
    row.mark
      ? rows.markButton(row, "", "Reopen", again)
      : [rows.markButton(row, "fraud", "Confirm", again),
        rows.markButton(row, "genuine", "Dismiss", again)],
  ];
}

// Without the review right, there is no page to link to.
const linked = (contents) => (may("review") ? contents : h("span", contents).textContent);

function queue(finding, mark) {
  return paged((cursor) => audit({ finding, mark, cursor }), (findings, again) => table([
    ["Time", (row) => words.time(row.time_ms), "time"],
    ["Finding", (row) => rows.findingBadge(row.finding)],
    ["Customer", (row) => linked(rows.customerLink(row.id))],
    ["What happened", (row) => linked(rows.explain(row)), "prose"],
    ["Call", (row) => linked(rows.callLink(row))],
    ["Action", (row) => actions(row, again), "controls"],
  ], findings.filter((row) => (row.mark || "none") === mark),
  mark === "none" ? "Nothing is waiting for review." : "No findings match."));
}

async function watchlist(reload) {
  const { entries } = await get("watchlist");
  return table([
    ["Entry", (entry) => name(entry.name)],
    ["Added", (entry) => words.time(entry.added_ms), "time"],
    ["Speech", (entry) => words.seconds(entry.speech_seconds), "number"],
    ["Action", (entry) => button("button.small", "Remove…", () => unwatch(entry, reload)),
      "controls"],
  ], entries,
  ["The watchlist is empty. Add a voice with ", h("code", "timbre watchlist add"), "."]);
}

export function fraudPage({ finding = "any", mark = "none" }) {
  return [
    heading("Fraud", "Confirm or dismiss each finding. The report counts your answers."),
    card("Findings",
      filters("fraud", "Filter",
        field("State", select("mark", mark, STATES)),
        field("Kind", select("finding", finding, { any: "Any", ...words.FINDINGS }))),
      queue(finding, mark)),
    may("fraud") && card("Watchlist", loading(watchlist)),
  ];
}
