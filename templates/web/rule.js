// Three menus that pick a column, or make a condition of it. The server does the quoting.

import { element } from "./dom.js";
import { fill } from "./menus.js";

const EQUALITY = [["==", "is"], ["!=", "is not"]];
const ORDER = [["<=", "is at most"], ["<", "is below"], [">=", "is at least"], [">", "is above"]];
// A number with more values than this is more likely meant to be cut than split by value.
const FEW_VALUES = 10;

export class Rule {
  /**
   * `name` labels the menus, and `none` is the choice of no column. `whole` is the choice of the
   * column with no condition, if that is allowed.
   */
  constructor(columns, { name, none, whole }, earlier = {}) {
    Object.assign(this, { columns, whole });
    this.column = element("select");
    this.operator = element("select");
    this.listed = element("select");
    this.typed = element("input", { step: "any" });
    const controls = [this.column, this.operator, this.listed, this.typed];
    this.node = element("div", { class: "group-rule" }, controls);
    this.rename(name);
    fill(this.column, [["", none], ...columns.map((column) => column.name)], earlier.column);
    this.#offer(this.column.value === earlier.column ? earlier : {});
    // "input" comes first, so the menus are ready by the time that the page hears of the change.
    for (const event of ["input", "change"]) {
      this.column.addEventListener(event, () => this.#offer({}));
      this.operator.addEventListener(event, () => this.#reveal());
    }
  }

  rename(name) {
    this.column.setAttribute("aria-label", name);
    this.operator.setAttribute("aria-label", `${name}: operator`);
    this.listed.setAttribute("aria-label", `${name}: value`);
    this.typed.setAttribute("aria-label", `${name}: value`);
  }

  /** What the menus say, complete or not. */
  get choice() {
    const value = (this.typed.hidden ? this.listed : this.typed).value;
    return { column: this.column.value, operator: this.operator.value, value };
  }

  /** Null, a column's name, or a condition. */
  read() {
    const { column, operator, value } = this.choice;
    if (!column || !operator) return column || null;
    if (!value && !this.typed.hidden) {
      throw new Error(`Give the condition on “${column}” a value, or choose another operator.`);
    }
    return { column, operator, value };
  }

  get #chosen() {
    return this.columns.find((column) => column.name === this.column.value);
  }

  #offer({ operator, value }) {
    const column = this.#chosen;
    const numeric = column?.kind === "number";
    const cut = numeric && column.distinct > FEW_VALUES;
    const operators = [...(this.whole ? [["", this.whole]] : []), ...EQUALITY];
    fill(this.operator, numeric ? [...operators, ...ORDER] : operators, operator ?? (cut && "<="));
    fill(this.listed, column?.values ?? [], value);
    this.typed.type = numeric ? "number" : "text";
    this.typed.value = value ?? column?.median ?? "";
    this.typed.placeholder = column?.range?.join(" to ") ?? "";
    this.lists = Boolean(column?.values) && !cut;
    this.#reveal();
  }

  #reveal() {
    this.operator.hidden = !this.#chosen;
    const compares = !this.operator.hidden && this.operator.value !== "";
    this.listed.hidden = !(compares && this.lists);
    this.typed.hidden = !(compares && !this.lists);
  }
}
