import { button } from "../../components/button.js";
import { h } from "../../lib/dom.js";
import { approveMany, reject } from "./decisions.js";

/** The bar that floats over the list while proposals are selected. */
export function bulkBar(cards) {
  const selected = () => cards().filter((card) => card.box.checked);
  const label = h("b");
  const element = h(
    "div.bulk",
    { hidden: true, role: "group", "aria-label": "Selected proposals" },
    label,
    button("All", () => selectAll(true), { kind: "quiet", "aria-label": "Select all shown" }),
    button("None", () => selectAll(false), { kind: "quiet", "aria-label": "Select none" }),
    button("Approve", () => approveMany(selected()), { kind: "primary", "data-key": "A" }),
    button("Reject", () => reject(selected()), { "data-key": "R" }),
  );

  function selectAll(isSelected) {
    for (const card of cards()) card.box.checked = isSelected && card.mayDecide && card.isPending();
    update();
  }

  function update() {
    const { length } = selected();
    element.hidden = !length;
    label.textContent = `${length} selected`;
  }

  return { element, update };
}
