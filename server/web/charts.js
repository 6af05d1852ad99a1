// Plots, in SVG. console.css has their colours.
import { h, svg } from "./dom.js";

const MARGIN = { left: 52, right: 20, top: 16, bottom: 28 };

// About `count` round numbers that span the range.
export function ticks(low, high, count = 4) {
  const rough = (high - low || 1) / count;
  const unit = 10 ** Math.floor(Math.log10(rough));
  const step = unit * [1, 2, 5, 10].find((factor) => factor * unit >= rough);
  const first = Math.floor(low / step);
  const steps = Math.max(Math.ceil(high / step) - first, 1);
  return Array.from({ length: steps + 1 }, (_, i) => Number(((first + i) * step).toPrecision(12)));
}

// A plot with its grid, and the functions that place values on it. `xLabels` are [value, text].
export function plot({ title, width, height, xEnd, xLabels, yTicks, yText }) {
  const [low, high] = [yTicks[0], yTicks[yTicks.length - 1]];
  const x = (value) => MARGIN.left + (width - MARGIN.left - MARGIN.right) * value / xEnd;
  const y = (value) =>
    MARGIN.top + (height - MARGIN.top - MARGIN.bottom) * (high - value) / (high - low);
  const node = svg("svg.plot", { viewBox: `0 0 ${width} ${height}`, role: "img" },
    { "aria-label": title },
    yTicks.map((value) => [
      svg("line.grid", { x1: x(0), x2: x(xEnd), y1: y(value), y2: y(value) }),
      svg("text", { x: x(0) - 8, y: y(value) + 4, "text-anchor": "end" }, yText(value))]),
    xLabels.map(([value, text]) =>
      svg("text", { x: x(value), y: height - 8, "text-anchor": "middle" }, text)));
  return { node, x, y };
}

// A bar is { label, note, parts }, and its parts are [class, value], from the bottom up.
export function stackedBars(bars, { title, width, height, yText }) {
  const total = (bar) => bar.parts.reduce((sum, [, value]) => sum + value, 0);
  const every = Math.ceil(bars.length * 64 / width);
  const { node, x, y } = plot({
    title, width, height, yText,
    xEnd: bars.length,
    xLabels: bars.map((bar, i) => [i + 0.5, bar.label]).filter((_, i) => i % every === 0),
    yTicks: ticks(0, Math.max(4, ...bars.map(total))),
  });
  const thickness = Math.min(0.72 * (x(1) - x(0)), 48);
  bars.forEach((bar, i) => {
    let top = 0;
    node.append(svg("g", svg("title", bar.note), bar.parts.map(([kind, value]) => {
      top += value;
      return svg(`rect.${kind}`,
        { x: x(i + 0.5) - thickness / 2, width: thickness, y: y(top), height: y(0) - y(value) });
    })));
  });
  return node;
}

export const legend = (entries) =>
  h("p.legend", Object.entries(entries).map(([kind, text]) => h("span", h(`i.${kind}`), text)));

// A bar for a table's cell.
export function meter(share, kind) {
  const bar = h(`i.${kind}`);
  bar.style.width = `${100 * share}%`;
  return h("span.meter", bar);
}
