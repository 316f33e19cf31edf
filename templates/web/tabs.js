// The tabs, with the keys that the ARIA pattern gives them.

import { byId } from "./dom.js";

export function startTabs(list) {
  const tabs = [...list.querySelectorAll("[role=tab]")];

  function select(chosen) {
    for (const tab of tabs) {
      tab.setAttribute("aria-selected", tab === chosen);
      tab.tabIndex = tab === chosen ? 0 : -1;
      byId(tab.getAttribute("aria-controls")).hidden = tab !== chosen;
    }
  }

  tabs.forEach((tab, at) => {
    tab.addEventListener("click", () => select(tab));
    tab.addEventListener("keydown", (event) => {
      const to = { ArrowLeft: at - 1, ArrowRight: (at + 1) % tabs.length, Home: 0, End: -1 };
      if (!(event.key in to) || event.altKey) return;
      event.preventDefault();
      select(tabs.at(to[event.key]));
      tabs.at(to[event.key]).focus();
    });
  });
  select(tabs[0]);
}
