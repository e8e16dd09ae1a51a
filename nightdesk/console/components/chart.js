import { h, svg } from "../lib/dom.js";

/** How much of a limit is used. */
export function meter(label, used, limit) {
  const share = limit ? Math.min(used / limit, 1) : 1;
  const bar = h("div");
  bar.style.width = `${share * 100}%`;
  const tone = share >= 1 ? "bad" : share >= 0.8 ? "warn" : "plain";
  const range = { role: "meter", "aria-label": label, "aria-valuenow": Math.round(share * 100) };
  return h(`div.meter.${tone}`, range, bar);
}

/** Bars of { label, value }. A limit is drawn once it is near enough not to flatten them. */
export function barChart({ title, points, format, limit }) {
  const highest = Math.max(...points.map((each) => each.value));
  const showsLimit = limit > 0 && limit <= highest * 5;
  const top = Math.max(highest, showsLimit ? limit : 0) || 1;
  const width = 100 / points.length;
  const y = (value) => `${100 - (value / top) * 100}%`;
  const column = ({ label, value }, index) =>
    svg(
      "g",
      svg("title", `${label}: ${format(value)}`),
      svg("rect.slot", { x: `${index * width}%`, width: `${width}%`, height: "100%" }),
      svg(value > 0 && value >= limit ? "rect.bar.over" : "rect.bar", {
        x: `${(index + 0.15) * width}%`,
        y: y(value),
        width: `${width * 0.7}%`,
        height: `${(value / top) * 100}%`,
        rx: 2,
      }),
    );
  const rule = (selector, value) => svg(selector, { x2: "100%", y1: y(value), y2: y(value) });
  const ends = (...labels) =>
    h(
      "div.row.spread",
      labels.map((label) => h("span", label)),
    );
  const summary = `Highest day ${format(highest)}`;
  return h(
    "figure.chart",
    ends(
      summary,
      limit != null && `Limit ${format(limit)}${showsLimit ? " (dashed)" : ", far above"}`,
    ),
    svg(
      "svg",
      { role: "img", "aria-label": `${title}. ${summary}.` },
      rule("line", top),
      rule("line", top / 2),
      points.map(column),
      showsLimit && rule("line.limit", limit),
    ),
    ends(points[0].label, points.at(-1).label),
  );
}
