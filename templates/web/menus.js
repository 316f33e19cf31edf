// Filling and reading the form's controls.

import { byId, element, show } from "./dom.js";

/** A choice is a text or a [value, text]. The first of `wanted` that is on the menu is selected. */
export function fill(select, choices, ...wanted) {
  const pairs = choices.map((choice) => (Array.isArray(choice) ? choice : [choice, choice]));
  show(select, pairs.map(([value, text]) => new Option(text, value)));
  const kept = wanted.find((value) => value && pairs.some(([own]) => own === value));
  if (kept) select.value = kept;
}

export function fillBoxes(holder, values, wanted) {
  show(holder, values.map((value) => {
    const box = Object.assign(element("input", { type: "checkbox" }), { value });
    box.checked = wanted.includes(value);
    return element("label", { class: "choice" }, box, value);
  }));
}

export const ticked = (holder) => [...holder.querySelectorAll(":checked")].map((box) => box.value);

/** A control's number, or null if it is empty. What can't be read is an error, never a default. */
export function numberIn(id) {
  const control = byId(id);
  if (!control.validity.valid) {
    throw new Error(`Check “${control.labels[0].textContent}”. ${control.validationMessage}`);
  }
  return control.value === "" ? null : Number(control.value);
}
