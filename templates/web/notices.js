// Boxes that carry a finding, warnings or an error. Each says in words what its colour says.

import { element, paragraph, show } from "./dom.js";

/** `tone` is "good", "bad", "doubt" or "plain". */
export const notice = (tone, ...children) => element("div", { class: `notice ${tone}` }, children);

export function warnings(sentences) {
  if (!sentences?.length) return null;
  const items = sentences.map((sentence) => element("li", { class: "message" }, sentence));
  const title = element("strong", {}, sentences.length > 1 ? "Warnings" : "Warning");
  return notice("doubt", title, element("ul", {}, items));
}

/** The server's own words for a result. */
export function finding(tone, result) {
  const lines = result.lines.map((line) => paragraph(line));
  return notice(tone, paragraph(element("strong", {}, result.headline)), lines);
}

export function showError(region, message) {
  const text = element("p", { class: "message" }, element("strong", {}, "Error: "), message);
  show(region, notice("bad", text));
  region.scrollIntoView({ block: "nearest" });
}
