// The Verdict tab: the bounds as they narrow, then the verdict, the groups and the gap's source.

import { Analysis } from "./analysis.js";
import { boundsChart } from "./bounds-chart.js";
import { byId, element, heading, hint, paragraph } from "./dom.js";
import { explanation } from "./explanation.js";
import { fixed, limitOf, range } from "./figures.js";
import { onFiles } from "./files.js";
import { fill, numberIn } from "./menus.js";
import { notice, warnings } from "./notices.js";
import { verdictOptions } from "./question.js";
import { bar, table } from "./tables.js";

const VERDICTS = {
  fair: ["good", "✓ Fair"],
  unfair: ["bad", "✗ Unfair"],
  undecided: ["doubt", "? Undecided"],
  undefined: ["doubt", "? Undefined"],
};

function title({ verdict, guarantee }) {
  const name = VERDICTS[verdict][1];
  if (verdict !== "fair" && verdict !== "unfair") return name;
  return guarantee === "proof" ? `${name}: proved` : `${name}: by sampling, not proved`;
}

function meaning({ verdict, favourable, epsilon }) {
  const often = `${Number((100 * limitOf(epsilon)).toFixed(9))}% as often as the best-off group`;
  return {
    fair: `Every group that was compared gets “${favourable}” at least ${often}.`,
    unfair: `At least one group gets “${favourable}” less than ${often}.`,
    undecided: `fairc couldn't tell whether every group gets “${favourable}” at least ${often}.`,
    undefined: `No group that was compared ever gets “${favourable}”.`,
  }[verdict];
}

function basis({ guarantee, confidence, engine }) {
  const people = "for a population fitted to your table, which the Program tab shows";
  if (guarantee === "proof") return `The bounds are proved ${people} (${engine} engine).`;
  const sure = confidence ? `, with ${Number((100 * confidence).toFixed(9))}% confidence` : "";
  return `This is not a proof. The bounds come from sampling a population fitted to your table${sure}.`;
}

function onTheRows({ data }) {
  if (!data || data.ratio === null) return null;
  return `On the table's own rows it is ${fixed(data.ratio)} (95% interval ${range(data.interval)}).`;
}

function chart({ trace, data, ratio_text: ratio }) {
  if (!trace?.length || !ratio) return null;
  const limit = limitOf(data.epsilon);
  return boundsChart(trace, limit, `The ratio is ${ratio}. Fair is ${limit} or more.`);
}

function groups({ groups: worded, data }) {
  const columns = [
    ["Group", "name"], ["Rate", "number"], ["", "drawn"], ["Ratio", "number"],
    ["Rows", "number"], ["Rate on the rows", "number"],
  ];
  const rows = worded.map((group, at) => [
    [group.name, group.note && hint(group.note)],
    group.rate, bar(0, data.groups[at].rate[0]), group.ratio, group.rows, group.rate_on_rows,
  ]);
  const over = data.reference ?? "the best-off group";
  return [
    heading("The groups"),
    hint(`A group's rate is how often it gets “${data.favourable}”. Its ratio is that rate over `,
      `the rate of ${over}.`),
    table("The groups", columns, rows),
  ];
}

function draw({ result }) {
  const { data } = result;
  const ratio = `The ratio is ${result.ratio_text}, and fair is ${limitOf(data.epsilon)} or more. `;
  const words = [
    paragraph(element("strong", {}, meaning(data))),
    result.ratio_text && paragraph(ratio, onTheRows(data)),
    paragraph(basis(data)),
  ];
  return [
    notice(VERDICTS[data.verdict][0], heading(title(data)), words),
    warnings(result.warnings),
    chart(result),
    groups(result),
    data.explanation && explanation(data.explanation),
  ];
}

function drawProgress({ state, progress }) {
  const name = state === "running" ? "Narrowing the bounds" : "Stopped before the end";
  const ratio = progress.ratio_text && `So far, the ratio is ${progress.ratio_text}. `;
  const goal = `Fair means at least ${limitOf(progress.data.epsilon)}.`;
  const sampled = progress.data.guarantee !== "proof" && " These bounds come from sampling.";
  return [
    notice("plain", heading(name), paragraph(ratio, goal, sampled)),
    chart(progress),
    // While it runs this is redrawn often, which would take the focus from a table.
    state !== "running" && groups(progress),
  ];
}

export function startVerdict() {
  const engine = byId("engine");
  onFiles((state) => state.table && fill(engine, state.menus.engines, engine.value, "auto"));
  const options = () => ({
    ...verdictOptions(),
    width: numberIn("width"),
    engine: engine.value,
    require_proof: byId("require-proof").checked,
    explain: true,
  });
  new Analysis("verify", { options, draw, drawProgress });
}
