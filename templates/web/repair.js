// The Repair tab: the model before and after.

import { Analysis } from "./analysis.js";
import { hint } from "./dom.js";
import { count, fixed, percent, range } from "./figures.js";
import { finding, warnings } from "./notices.js";
import { requireLabel, sensitiveOptions } from "./question.js";
import { table } from "./tables.js";

const MODELS = {
  given: "Your model",
  before: "Before: a plain refit",
  after: "After: the repaired model",
  dropped: "Without the sensitive columns",
};
const COLUMNS = [
  ["Model", "name"], ["People affected", "number"], ["Guarantee", "word"],
  ["Rows affected", "number"], ["Ratio", "number"], ["Accuracy", "number"],
];

function options() {
  const shared = sensitiveOptions();
  requireLabel();
  return shared;
}

function draw({ result }, downloads) {
  const { data } = result;
  const rows = Object.entries(MODELS).filter(([key]) => data[key]).map(([key, name]) => [
    name,
    range(data[key].share, percent),
    data[key].share_guarantee === "proof" ? "Proved" : "Statistical",
    percent(data[key].affected),
    fixed(data[key].ratio),
    percent(data[key].accuracy),
  ]);
  return [
    finding(data.helped ? "good" : "doubt", result),
    warnings(result.warnings),
    table("Before and after", COLUMNS, rows),
    hint(
      "A person is affected if their decision changes with the sensitive columns. The last three ",
      `figures are on ${count(data.rows.held_out)} held-out rows, which your model may have been `,
      "trained on. A repair leaves proxies in place, so upload the new model and verify it.",
    ),
    downloads,
  ];
}

export function startRepair() {
  new Analysis("repair", { options, draw, downloads: { "repaired.pkl": "the repaired model" } });
}
