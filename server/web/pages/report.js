// The report on a period, and the daemon's health.
import { get } from "../api.js";
import { legend, meter, stackedBars } from "../charts.js";
import { card, empty, facts, field, filters, h, heading, input, loading, table, tile }
  from "../dom.js";
import { badge, findingBadge } from "../rows.js";
import * as words from "../words.js";

const HOUR_MS = 3600 * 1000;

const counted = (title, key) => [title, (row) => words.count(row[key]), "number"];
const shared = (title, key) => [title, (row) => words.percent(row[key]), "number"];

function falseAccepts(report) {
  const promised = `${words.rate(report.false_accept_rate)} promised`;
  if (!report.impostor_trials) return tile("False accepts", "Not measured", promised);
  const kind = report.measured_low_rate > report.false_accept_rate ? "span.reject" : "span";
  return tile("False accepts, measured", h(kind, words.rate(report.measured_false_accept_rate)),
    [h("p", `${words.rate(report.measured_low_rate)} to ` +
      `${words.rate(report.measured_high_rate)}, at 95% confidence`), promised]);
}

function overTime({ by_time: steps, step_ms: step }) {
  const when = step === HOUR_MS ? words.hour : (ms) => words.day(ms + HOUR_MS);
  const bars = steps.map((counts) => ({
    label: when(counts.start_ms),
    note: `From ${words.time(counts.start_ms)}: ${counts.accepted} accepted, ` +
      `${counts.inconclusive} inconclusive, ${counts.rejected} rejected`,
    parts: [["accept", counts.accepted], ["inconclusive", counts.inconclusive],
      ["reject", counts.rejected]],
  }));
  return h("div.padded",
    stackedBars(bars, { title: "Decisions", width: 1040, height: 220, yText: words.count }),
    legend(words.DECISIONS));
}

function bySpeech({ by_speech: bins }) {
  const bars = bins.map((bin, i) => ({
    label: bins[i + 1] ? `${bin.from_seconds}–${bins[i + 1].from_seconds} s` :
      `${bin.from_seconds} s +`,
    note: `${words.count(bin.count)} decisions`,
    parts: [["speech", 100 * bin.share]],
  }));
  return h("div.padded", stackedBars(bars,
    { title: "Speech to a decision", width: 500, height: 180, yText: (value) => `${value}%` }));
}

const byReason = (report) => table([
  ["Reason", (row) => words.label(words.REASONS, row.reason)],
  ["", (row) => meter(row.share, row.decision)],
  counted("Decisions", "count"),
  shared("Share", "share"),
], report.by_reason);

const byRate = (report) => [
  table([
    ["False-accept rate", (row) => [`${words.rate(row.false_accept_rate)} `,
      row.false_accept_rate === report.false_accept_rate && badge("live", "In use")]],
    ["", (row) => meter(row.share, "accept")],
    shared("Accepted", "share"),
  ], report.by_rate),
  h("p.hint.padded", "On the speech heard. At a stricter rate, a live call would have been " +
    "heard for longer, so more would pass than is shown."),
];

const bySex = (report) => table([
  ["Customers", (row) => ({ female: "Women", male: "Men" }[row.sex] || "Sex not given")],
  counted("Decisions", "decisions"),
  shared("Accepted", "accepted_share"),
  shared("Inconclusive", "inconclusive_share"),
  shared("Rejected", "rejected_share"),
], report.by_sex.filter((row) => row.decisions));

const outcomes = (report) => [
  table([
    ["Finding", (row) => findingBadge(row.name)],
    counted("Found", "count"),
    counted("Confirmed", "fraud"),
    counted("Dismissed", "genuine"),
    ["Open", (row) => words.count(row.count - row.fraud - row.genuine), "number"],
  ], report.findings, "No findings in this period."),
  report.marked.length && table([
    ["Marked decisions", (row) => badge(row.name, words.DECISIONS[row.name])],
    counted("Fraud", "fraud"),
    counted("Genuine", "genuine"),
  ], report.marked),
];

async function figures(period) {
  const report = await get("report", period);
  const { total } = report;
  if (!total.decisions) {
    return [h("section.card", empty("No call was decided in this period.")),
      report.findings.length && card("Fraud", outcomes(report))];
  }
  return [
    h("div.tiles",
      tile("Calls", words.count(report.calls), `${words.count(total.decisions)} decisions`),
      tile("Accepted", words.percent(total.accepted_share),
        `${words.percent(total.inconclusive_share)} inconclusive · ` +
        `${words.percent(total.rejected_share)} rejected`),
      falseAccepts(report),
      tile("Speech to a decision", words.seconds(report.mean_speech_seconds), "on average")),
    card("Decisions", overTime(report)),
    h("div.columns",
      card("Reasons", byReason(report)),
      card("What other rates would have accepted", byRate(report)),
      h("div", card("Speech to a decision", bySpeech(report)), card("By sex", bySex(report))),
      card("Fraud", outcomes(report))),
  ];
}

async function health() {
  const status = await get("status");
  const hours = Math.floor(status.uptime_ms / HOUR_MS);
  return [
    facts([
      ["State", status.warnings.length ? badge("inconclusive", "Has warnings") :
        badge("accept", "Answering")],
      ["Version", status.server_version],
      ["Up for", `${Math.floor(hours / 24)} d ${hours % 24} h`],
      ["Store", { sqlite: "SQLite", postgresql: "PostgreSQL" }[status.store]],
      ["Live calls", `${words.count(status.live_calls)} of ${words.count(status.max_calls)}`],
      ["Customers", words.count(status.speakers)],
      ["In the cohort", words.count(status.cohort_size)],
      ["Watchlist", words.count(status.watchlist_entries)],
    ]),
    status.warnings.map((warning) => h("p.warning", words.sentence(warning))),
  ];
}

// As a date field has it.
function daysAgo(days) {
  const now = new Date();
  return new Date(Date.UTC(now.getFullYear(), now.getMonth(), now.getDate() - days))
    .toISOString().slice(0, 10);
}

export function reportPage({ from = daysAgo(29), to = daysAgo(0) }) {
  const date = { type: "date", required: true };
  return [
    heading("Report", "How callers fared, and whether the false-accept rate held.",
      filters("report", "Show",
        field("From", input("from", from, date)), field("To", input("to", to, date)))),
    loading(() => figures(words.period(from, to))),
    card("Health", loading(health, 15000)),
  ];
}
