// Each column's part of the gap between two groups' rates.

import { heading, hint, paragraph } from "./dom.js";
import { bar, table } from "./tables.js";

const points = (rate) => (Math.round(1000 * rate) / 10).toFixed(1).replace("-", "−");
// Rounded up, so that a margin is never shown as none.
const margin = (error) => (Math.ceil(1000 * error) / 10).toFixed(1);

export function explanation({ group, reference, gap, gap_error: error, direct, contributions }) {
  const values = contributions.map(({ value }) => value);
  const least = Math.min(0, ...values);
  const span = Math.max(0, ...values) - least || 1;
  const rows = contributions.map((part) => [
    [part.column, part.difference && hint(part.difference)],
    part.kind === "direct" ? "Direct" : "Proxy",
    `${points(part.value)} ± ${margin(part.error)}`,
    bar(-least / span, (part.value - least) / span, part.value < 0 ? "negative" : ""),
  ]);
  const columns = [["Column", "name"], ["Kind", "word"], ["Points", "number"], ["", "drawn"]];
  return [
    heading("Where the gap comes from"),
    paragraph(
      `The rate for ${reference} is about ${points(gap)} ± ${margin(error)} percentage points `,
      `above that for ${group}. The model's direct use of the sensitive columns makes `,
      `${points(direct)} of them. The rest come through proxies: other columns that differ `,
      "between the groups.",
    ),
    table("Where the gap comes from", columns, rows),
    hint("These are estimates with 95% margins, not proofs. A negative part narrows the gap."),
  ];
}
