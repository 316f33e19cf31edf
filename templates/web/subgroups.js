// The Subgroups tab: thresholds, the patterns that pass them, and a pattern's rows.

import { Analysis } from "./analysis.js";
import { button, byId, element, heading, hint, paragraph, show } from "./dom.js";
import { count, fixed, percent, range } from "./figures.js";
import { onFiles } from "./files.js";
import { fill, numberIn } from "./menus.js";
import { finding, warnings } from "./notices.js";
import { modelOptions, positiveClass, requireLabel, tableOptions } from "./question.js";
import { Rule } from "./rule.js";
import { paged, table } from "./tables.js";

const TITLES = {
  accuracy: "Accuracy",
  "selection-rate": "Selection rate",
  "predictive-parity": "Predictive parity",
  "equalized-odds": "Equalized odds",
  "conditional-use-accuracy": "Conditional use accuracy",
  "treatment-equality": "Treatment equality",
  fpr: "False-positive rate",
  fnr: "False-negative rate",
  ppv: "Positive predictive value",
  npv: "Negative predictive value",
  "fn/fp": "False negatives per false positive",
};
const PREDICTION = { name: "Column of predictions", none: "Use the model", whole: "as it is" };
const SIZES = [1, 2, 5, 10, 20, 30, 50, 75, 100, 150, 200, 300, 500, 1e3, 2e3, 5e3, 1e4, 5e4, 1e5];
const USUAL_SIZE = 50;
// Long enough that holding an arrow key down starts one job, not one for each step.
const SETTLE_MILLISECONDS = 300;

let prediction = null;

const minSize = () => SIZES[byId("min-size").valueAsNumber];

function options() {
  const metric = byId("metric").value;
  const predicted = prediction.read();
  const source = predicted ? { ...tableOptions(), prediction: predicted } : modelOptions();
  if (metric !== "selection-rate") requireLabel();
  return {
    ...source,
    metric,
    min_size: minSize(),
    delta: numberIn("delta"),
    max_length: numberIn("max-length"),
    positive: positiveClass(),
    weight: byId("weight").value,
  };
}

function patternsTable(patterns, first, drill) {
  const columns = [
    ["Subgroup", "name"], ["Rows", "number"], ["Value", "number"], ["95% interval", "number"],
    ["Evidence", "word"], [element("span", { class: "unseen" }, "Its rows")],
  ];
  return table("The subgroups", columns, patterns.map((pattern, at) => {
    const figure = pattern.component === "fn/fp" ? fixed : percent;
    const several = Object.keys(pattern.components).length > 1;
    const named = { class: "small", "aria-label": `Show rows: ${pattern.condition}` };
    return [
      pattern.condition,
      count(pattern.size),
      [figure(pattern.value), several && hint(TITLES[pattern.component] ?? pattern.component)],
      range(pattern.interval, figure),
      pattern.significant ? element("strong", {}, "Significant") : "May be chance",
      button("Show rows", () => drill(first + at), named),
    ];
  }));
}

function drawRows({ result }, downloads) {
  const headings = result.columns.map((name) => [name, "record"]);
  return [
    paragraph("Those that meet ", element("code", {}, result.condition)),
    paged("Rows", result.shown, result.total, (some) => table("The rows", headings, some)),
    downloads,
  ];
}

function describeSliders() {
  byId("min-size-value").value = `${count(minSize())} rows`;
  byId("min-size").setAttribute("aria-valuetext", byId("min-size-value").value);
  byId("delta-value").value = byId("delta").value;
}

function fillMenus({ table: rows, menus }) {
  if (!rows) return;
  const metrics = menus.metrics.map((name) => [name, TITLES[name] ?? name]);
  fill(byId("metric"), metrics, byId("metric").value);
  byId("min-size").max = SIZES.findLastIndex((size) => size <= Math.max(1, rows.rows / 2));
  byId("min-size").value = SIZES.indexOf(USUAL_SIZE);
  prediction = new Rule(rows.columns, PREDICTION);
  show(byId("prediction"), prediction.node);
  describeSliders();
}

export function startSubgroups() {
  onFiles(fillMenus);

  let pattern = null;
  const detail = element("section", { id: "rows", tabindex: -1, "aria-label": "A subgroup's rows" });
  detail.append(heading("A subgroup's rows"));
  const rows = new Analysis("rows", {
    options: () => ({ ...options(), pattern }),
    draw: drawRows,
    downloads: { "rows.csv": "the rows (CSV)" },
  }, detail);

  function drill(index) {
    pattern = index;
    rows.clear();
    detail.hidden = false;
    detail.focus();
    rows.run().then(() => detail.contains(document.activeElement) && detail.scrollIntoView());
  }

  function draw({ result }, downloads) {
    rows.clear();
    detail.hidden = true;
    const { patterns, positive } = result.data;
    const page = (some, first) => patternsTable(some, first, drill);
    return [
      finding("plain", result),
      warnings(result.warnings),
      positive && hint(`The positive class is “${positive}”. It is under “More settings”.`),
      patterns.length > 0 && [paged("Subgroups", patterns, result.total, page), downloads],
      detail,
    ];
  }

  const downloads = { "subgroups.csv": "the subgroups (CSV)" };
  const search = new Analysis("subgroups", { options, draw, downloads });
  let timer;
  byId("subgroups").addEventListener("input", () => {
    describeSliders();
    clearTimeout(timer);
    if (search.used) timer = setTimeout(() => search.run(), SETTLE_MILLISECONDS);
  });
}
