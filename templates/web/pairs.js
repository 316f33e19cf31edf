// The Pairs tab: people who differ only in the sensitive columns, and get different decisions.

import { Analysis } from "./analysis.js";
import { element, heading, hint } from "./dom.js";
import { percent } from "./figures.js";
import { numberIn } from "./menus.js";
import { finding, warnings } from "./notices.js";
import { sensitiveOptions } from "./question.js";
import { paged, table } from "./tables.js";

const TONES = { none: "good", found: "bad", undecided: "doubt" };

// fairc's own columns come last, with "_" after a name that the table has taken.
const own = (columns, name) => columns.findLastIndex((text) => text.replace(/_+$/, "") === name);

function pairsTable({ columns, shown, total }) {
  const [number, favoured, score] = ["row", "favoured", "score"].map((name) => own(columns, name));
  const differs = ([one, other], at) => at !== number && one[at] !== other[at];
  const text = (cell, at) => {
    if (at === favoured) return { True: "yes", False: "no" }[cell] ?? cell;
    return at === score && at > favoured && cell ? Number(cell).toPrecision(4) : cell;
  };
  // What differs comes first, where it can be seen without scrolling.
  const varies = columns.map((_, at) => shown.some((pair) => differs(pair, at)));
  const order = columns.map((_, at) => at).sort((a, b) => varies[b] - varies[a]);
  const lines = (pair) => pair.map((row, side) => element(
    "tr",
    { class: side ? "" : "continued" },
    order.map((at) => element(
      "td",
      { class: "record" },
      differs(pair, at) ? element("mark", {}, text(row[at], at)) : text(row[at], at),
    )),
  ));
  const headings = order.map((at) => [columns[at], "record"]);
  return paged("Pairs", shown, total, (some) => table("The pairs", headings, some.flatMap(lines)));
}

function clusters({ among, clusters: found }) {
  if (!found.length) return null;
  const [ours, all] = among === "rows" ? ["affected rows", "all rows"] : ["pairs", "all inputs"];
  const columns = [["Condition", "name"], [`Of the ${ours}`, "number"], [`Of ${all}`, "number"]];
  const rows = found.map((one) => [one.condition, percent(one.pairs), percent(one.baseline)]);
  return [heading("Where they cluster"), table("Where they cluster", columns, rows)];
}

function draw({ result }, downloads) {
  const { data, pairs } = result;
  return [
    finding(TONES[data.verdict], result),
    warnings(result.warnings),
    data.verdict === "none" &&
      hint("The model may still favour a group through other columns. The verdict tests that."),
    data.pattern && clusters(data.pattern),
    pairs?.total > 0 && [
      heading("The pairs"),
      hint("Each pair takes two lines, and what differs is in bold. A pair with a row number ",
        "starts from that row of your table."),
      pairsTable(pairs),
    ],
    downloads,
  ];
}

export function startPairs() {
  const options = () => ({ ...sensitiveOptions(), timeout: numberIn("timeout") });
  new Analysis("search", { options, draw, downloads: { "pairs.csv": "the pairs (CSV)" } });
}
