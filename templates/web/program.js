// The Program tab.

import { Analysis } from "./analysis.js";
import { element, hint } from "./dom.js";
import { count } from "./figures.js";
import { warnings } from "./notices.js";
import { programOptions } from "./question.js";

function draw({ result }, downloads) {
  const listing = element("div", { role: "group", "aria-label": "The program" });
  // The only markup that the page takes from the server, whose highlighter has escaped the text.
  listing.innerHTML = result.html;
  const cut = result.shortened && " It is shortened here, and whole in the file.";
  const size = hint(`The program has ${count(result.line_count)} lines.`, cut);
  return [warnings(result.warnings), listing, size, downloads];
}

export function startProgram() {
  const downloads = { "program.fr": "the program" };
  new Analysis("program", { options: programOptions, draw, downloads });
}
