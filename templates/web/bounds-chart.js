// The bounds on the ratio over time, against the line that they must clear.

import { element, shape } from "./dom.js";

const [TOP, BOTTOM] = [14, 165];
const TICKS = 4;

/** `trace` has a [seconds, low, high] for each time that the bounds moved. */
export function boundsChart(trace, limit, description) {
  const ends = trace.flatMap(([, low, high]) => [low, high ?? 0]);
  // Over a reference group the ratio may pass 1, and a wild early bound must not flatten the rest.
  const most = Math.max(...ends) > 1 ? 2 : 1;
  const end = Math.max(trace.at(-1)[0] * 1.1, 0.01);
  const y = (ratio) => BOTTOM - ((BOTTOM - TOP) * Math.min(ratio ?? most, most)) / most;
  const steps = [[0, 0, null], ...trace];
  const edge = (side) => steps.flatMap((step, at) => {
    const until = steps[at + 1]?.[0] ?? end;
    return [step[0], until].map((time) => `${(100 * time) / end},${y(step[side])}`);
  });
  const across = (ratio, style) => {
    return shape("line", { class: style, x1: 0, x2: "100%", y1: y(ratio), y2: y(ratio) });
  };
  const ticks = Array.from({ length: TICKS + 1 }, (_, at) => (most * at) / TICKS);
  const right = { "text-anchor": "end" };
  // Only the band stretches with the window, so the words keep their size on a narrow one.
  const band = shape(
    "svg",
    { viewBox: `0 0 100 ${BOTTOM}`, height: BOTTOM, preserveAspectRatio: "none" },
    shape("polygon", { class: "band", points: [...edge(1), ...edge(2).reverse()].join(" ") }),
  );
  const drawing = shape(
    "svg",
    { role: "img", "aria-label": description },
    ticks.map((tick) => [
      across(tick, "grid"),
      shape("text", { x: -6, y: y(tick) + 4, ...right }, String(tick)),
    ]),
    band,
    across(limit, "limit"),
    // On the left, where the band is still wide, so that it never hides the latest bounds.
    shape("text", { class: "limit-name", x: 6, y: y(limit) + 15 }, `fair from ${limit}`),
    shape("text", { x: 0, y: BOTTOM + 18 }, "0 s"),
    shape("text", { x: "100%", y: BOTTOM + 18, ...right }, `${Number(end.toPrecision(2))} s`),
  );
  const caption =
    "The ratio is inside the band, which narrows as fairc works. Once the band is all on one " +
    "side of the dashed line, there is a verdict.";
  return element("figure", { class: "chart" }, drawing, element("figcaption", {}, caption));
}
