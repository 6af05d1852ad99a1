// One call: its speech, scores, thresholds and events, from its rows in the audit log.
import { audit, may } from "../api.js";
import { legend, plot, ticks } from "../charts.js";
import { card, empty, h, heading, link, loading, name, svg, table, tile } from "../dom.js";
import * as rows from "../rows.js";
import * as words from "../words.js";

const WIDTH = 1040;
const STAGES = { start: "Listening began", end: "Call ended", abandoned: "Listening stopped" };

function timeAxis(events) {
  const xTicks = ticks(0, Math.max(8, ...events.map((row) => 1.04 * row.audio_seconds)), 10);
  const xLabels = xTicks.map((value) => [value, words.clock(value)]);
  return { width: WIDTH, xEnd: xTicks[xTicks.length - 1], xLabels };
}

function scorePlot(events, axis) {
  const scored = events.filter((row) => row.decision && row.score !== null);
  const values = scored.flatMap((row) => [row.score, row.threshold]);
  const yTicks = ticks(Math.min(0, ...values), Math.max(1, ...values) * 1.25);
  const { node, x, y } = plot({ title: "Scores", height: 190, ...axis, yTicks, yText: String });
  const [bottom, top] = [y(yTicks[0]), y(yTicks[yTicks.length - 1])];
  events.filter((row) => row.finding).forEach((row, i) => {
    const at = x(row.audio_seconds);
    const flipped = at > 0.8 * WIDTH;
    node.append(
      svg("line.finding", { x1: at, x2: at, y1: top, y2: bottom }),
      svg("text.finding", { x: at + (flipped ? -6 : 6), y: top + 14 * (i % 3 + 1) },
        { "text-anchor": flipped ? "end" : "start" }, words.label(words.FINDINGS, row.finding)));
  });
  for (const row of scored) {
    const at = x(row.audio_seconds);
    const needed = y(row.threshold);
    node.append(svg("g",
      svg("title", `Score ${words.score(row.score)}, threshold ${words.score(row.threshold)}`),
      svg("line.stem", { x1: at, x2: at, y1: needed, y2: y(row.score) }),
      svg("line.threshold", { x1: at - 14, x2: at + 14, y1: needed, y2: needed }),
      svg(`circle.${row.decision}`, { cx: at, cy: y(row.score), r: 6 }),
      svg(`text.${row.decision}`, { x: at + 18, y: y(row.score) + 4 }, words.score(row.score))));
  }
  return node;
}

function speechPlot(events, axis) {
  const heard = events.filter((row) => row.decision);
  if (!heard.length) return null;
  const { node, x, y } = plot({
    title: "Speech", height: 104, ...axis,
    yTicks: ticks(0, Math.max(...heard.map((row) => row.speech_seconds)), 2),
    yText: (value) => `${value} s`,
  });
  for (const { audio_seconds: at, speech_seconds: speech } of heard) {
    node.append(
      svg("rect.speech", { x: x(at) - 7, width: 14, y: y(speech), height: y(0) - y(speech) }),
      svg("text.speech", { x: x(at) + 18, y: y(speech) - 2 }, words.seconds(speech)));
  }
  return [h("h3", "Speech that each decision rests on"), node];
}

function timeline(auditRows) {
  const events = auditRows.filter((row) => row.audio_seconds);
  if (!events.length) return empty("No audio was timed in this call.");
  const axis = timeAxis(events);
  return h("div.padded",
    h("h3", "Score against the voiceprint"), scorePlot(events, axis),
    legend({ ...words.DECISIONS, threshold: "Score needed to accept" }), speechPlot(events, axis));
}

function eventName(row) {
  if (row.decision) return [!rows.isCall(row) && `${words.label(words.ACTIONS, row.action)} `,
    rows.decisionBadge(row)];
  if (row.finding) return rows.findingBadge(row.finding);
  return STAGES[row.reason] || words.label(words.ACTIONS, row.action);
}

function marking(row, reload) {
  if (!may("fraud") || !(row.finding || (row.decision && rows.isCall(row)))) {
    return rows.markBadge(row);
  }
  return row.mark
    ? [rows.markBadge(row), rows.markButton(row, "", "Undo", reload)]
    : [rows.markButton(row, "fraud", "Fraud", reload),
      rows.markButton(row, "genuine", "Genuine", reload)];
}

function summary(auditRows) {
  const decision = auditRows.filter((row) => row.decision).pop();
  const findings = [...new Set(auditRows.map((row) => row.finding).filter(Boolean))];
  if (!decision) return null;
  const withdrawn = decision.decision === "accept" && auditRows.some((row) =>
    row.action === "listen" && row.finding && row.sequence > decision.sequence);
  return h("div.tiles",
    withdrawn
      ? tile("Last decision", h("span.reject", "Withdrawn"), "A finding followed the accept")
      : tile("Last decision", h(`span.${decision.decision}`, words.DECISIONS[decision.decision]),
        rows.reasonOf(decision)),
    tile("Customer", rows.customerLink(decision.id), ["Asked by ", name(decision.credential)]),
    tile("Score", words.score(decision.score) || "None",
      decision.score !== null && `${words.score(decision.threshold)} needed at a rate of ` +
        words.rate(decision.false_accept_rate)),
    tile("Findings", String(findings.length || "None"), findings.map(rows.findingBadge)));
}

async function readCall({ call, row }) {
  const page = await audit(
    call ? { reference: call, limit: 500 } : { cursor: Number(row) + 1, limit: 1 });
  return page.rows.filter((each) => each.action !== "mark" && (call || each.sequence === +row))
    .reverse();
}

export function timelinePage(query) {
  return [
    heading(query.call ? name(query.call) : "Call", link("calls", {}, "← All calls")),
    loading(async (reload) => {
      const auditRows = await readCall(query);
      if (!auditRows.length) return empty("The audit log has no such call.");
      return [
        summary(auditRows),
        card("Timeline", timeline(auditRows)),
        card(`Events, from ${words.time(auditRows[0].time_ms)}`, table([
          ["At", (row) => row.audio_seconds && words.clock(row.audio_seconds), "time"],
          ["Event", eventName, "time"],
          ["Customer", (row) => rows.customerLink(row.id)],
          ["Why", (row) => (row.decision || !STAGES[row.reason]) && rows.explain(row), "prose"],
          ["Score", (row) => words.score(row.score), "number"],
          ["Needed", (row) => words.score(row.threshold), "number"],
          ["Mark", (row) => marking(row, reload), "controls"],
        ], auditRows)),
      ];
    }, 2000),
  ];
}
