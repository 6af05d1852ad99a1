// Searching the customers, and one customer's state and history.
import { audit, find, get, path, request, rights } from "../api.js";
import { ask, button, card, empty, facts, field, filters, h, heading, input, link, loading, name,
  notify, paged, refresh, table } from "../dom.js";
import * as rows from "../rows.js";
import * as words from "../words.js";

function state(speaker) {
  if (speaker.opted_out_ms) return rows.badge("plain", "Opted out");
  if (speaker.listed_as) return rows.badge("reject", "On the watchlist");
  if (speaker.locked_until_ms) return rows.badge("inconclusive", "Locked");
  return rows.badge("accept", "Enrolled");
}

// The ids that start with the prefix are the prefix itself, and the first of those after it.
async function search(prefix, cursor) {
  const exact = prefix && !cursor && prefix !== "." && prefix !== ".." &&
    await find(path`speakers/${prefix}`);
  const page = await get("speakers", { after: cursor || prefix, limit: 50 });
  return {
    rows: [exact, ...page.speakers].filter((speaker) => speaker && speaker.id.startsWith(prefix)),
    next: page.next.startsWith(prefix) && page.next,
  };
}

function searchPage(prefix) {
  return [
    heading("Customers", "Everyone who has a voiceprint."),
    h("section.card",
      filters("customers", "Search",
        field("Id starts with", input("search", prefix, { type: "search" }))),
      paged((cursor) => search(prefix, cursor), (speakers) => table([
        ["Customer", (speaker) => rows.customerLink(speaker.id)],
        ["State", state],
        ["Enrolled", ({ enrolled_ms: ms }) => ms && words.date(ms), "time"],
        ["Last enrolled or accepted", ({ used_ms: ms }) => ms && words.time(ms), "time"],
        ["Failed attempts", (speaker) => words.count(speaker.failed_attempts), "number"],
        ["Speech", (speaker) => words.seconds(speaker.speech_seconds), "number"],
      ], speakers, prefix
        ? ["No enrolled id starts with that. ", link("customers", { id: prefix }, "See its past")]
        : ["No one is enrolled yet. Start with ", h("code", "timbre enroll"), "."]))),
  ];
}

async function unlock(id) {
  await request("POST", path`speakers/${id}/unlock`);
  notify("Unlocked.");
  refresh();
}

async function erase(id) {
  const warning = h("p", "The voiceprint of ", name(id), " is deleted for good, and the customer " +
    "must enroll again. The audit log keeps its rows.");
  if (!await ask("Erase this voiceprint?", warning, "Erase")) return;
  await request("DELETE", path`speakers/${id}`);
  notify("Erased.");
  refresh();
}

async function voiceprint(id) {
  const speaker = await find(path`speakers/${id}`);
  if (!speaker) return empty("This id is not enrolled.");
  if (speaker.opted_out_ms) return empty(`Opted out on ${words.date(speaker.opted_out_ms)}.`);
  const barred = speaker.failed_attempts || speaker.locked_until_ms || speaker.listed_as;
  return [
    facts([
      ["State", state(speaker)],
      speaker.locked_until_ms && ["Locked until", words.time(speaker.locked_until_ms)],
      speaker.listed_as && ["Watchlist entry", name(speaker.listed_as)],
      ["Failed attempts", words.count(speaker.failed_attempts)],
      ["Enrolled", words.date(speaker.enrolled_ms)],
      ["Speech", words.seconds(speaker.speech_seconds)],
      ["Consent", speaker.consent ? name(speaker.consent) : "None on record"],
      ["Model", speaker.outdated ? "An older one" : "Current"],
    ]),
    rights.admin && h("p.actions.padded",
      barred && button("button.primary", "Unlock", () => unlock(id)),
      button("button.danger", "Erase…", () => erase(id))),
  ];
}

function outcome(row) {
  if (row.action === "enroll" && row.decision === "accept") return rows.badge("plain", "Stored");
  return [rows.decisionBadge(row) || (row.finding && rows.findingBadge(row.finding)),
    rows.markBadge(row)];
}

function customerPage(id) {
  return [
    heading(["Customer ", name(id)], link("customers", {}, "← All customers")),
    card("Voiceprint", loading(() => voiceprint(id))),
    card("History", paged((cursor) => audit({ id, cursor }), (auditRows) => table([
      ["Time", (row) => words.time(row.time_ms), "time"],
      ["Event", (row) => words.label(words.ACTIONS, row.action), "time"],
      ["Outcome", outcome],
      ["Why", rows.explain, "prose"],
      ["Call", (row) => (row.reference || rows.isCall(row)) && rows.callLink(row)],
      ["By", (row) => name(row.credential)],
    ], auditRows, "The audit log has nothing about this id."))),
  ];
}

export const customersPage = ({ id, search: prefix }) =>
  (id ? customerPage(id) : searchPage(prefix || ""));
