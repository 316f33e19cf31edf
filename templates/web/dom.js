// Building elements. A string always becomes a text node, so users' text stays text.

export const byId = (id) => document.getElementById(id);

function filled(node, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) node.setAttribute(name, value);
  show(node, children);
  return node;
}

export function element(tag, attributes = {}, ...children) {
  return filled(document.createElement(tag), attributes, children);
}

export function shape(tag, attributes = {}, ...children) {
  return filled(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);
}

/** Replaces a node's children. Lists are flattened, and `null`, `false` and "" are left out. */
export function show(node, ...children) {
  node.replaceChildren(...children.flat(Infinity).filter(Boolean));
}

/** Sets a live region's text only when it is new, so that a screen reader says it once. */
export function say(node, text) {
  if (node.textContent !== text) node.textContent = text;
}

export function button(text, action, attributes = {}) {
  const node = element("button", { type: "button", ...attributes }, text);
  node.addEventListener("click", action);
  return node;
}

export const paragraph = (...children) => element("p", {}, children);
export const hint = (...children) => element("p", { class: "hint" }, children);
export const heading = (text) => element("h3", {}, text);
