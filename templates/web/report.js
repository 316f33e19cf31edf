// The Report tab.

import { Analysis } from "./analysis.js";
import { byId } from "./dom.js";
import { finding, warnings } from "./notices.js";
import { positiveClass, verdictOptions } from "./question.js";

export function startReport() {
  new Analysis("report", {
    options: () => ({
      ...verdictOptions(),
      positive: positiveClass(),
      no_rows: byId("no-rows").checked,
    }),
    draw: ({ result }, downloads) => [finding("plain", result), warnings(result.warnings), downloads],
    downloads: { "report.html": "the report", "report.json": "its figures (JSON)" },
  });
}
