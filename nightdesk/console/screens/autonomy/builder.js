// Builds a rule from plain choices, and tries it on the log before it can be added.

import { dialog } from "../../components/dialog.js";
import { field } from "../../components/field.js";
import { form } from "../../components/form.js";
import { fill, h } from "../../lib/dom.js";
import { words } from "../../lib/words.js";
import { ruleFields, ruleFrom } from "./clauses.js";
import { addButton, trialSummary, tryRule } from "./trial.js";

export function openBuilder(agent, tools) {
  const first = tools.find(({ mode }) => mode === "ASK") ?? tools[0];
  const choices = h("div");
  const outcome = h("div.stack.tight", { "aria-live": "polite" });
  const picker = field({
    name: "tool",
    type: "select",
    required: true,
    value: first.name,
    options: tools.map(({ name }) => ({ value: name, label: words(name) })),
    onchange: ({ target }) => offer(tools.find(({ name }) => name === target.value)),
  });
  const element = dialog("New rule", h("div.stack", picker.element, choices, outcome));
  // What was tried must be what is added.
  element.addEventListener("input", () => fill(outcome));

  function offer(tool) {
    async function save(values) {
      const rule = ruleFrom(tool, values);
      const trial = await tryRule(agent, rule);
      const add = addButton(agent, rule, () => element.close());
      fill(outcome, h("p.title", rule.name), trialSummary(trial), h("div.form-actions", add));
      outcome.scrollIntoView({ block: "nearest" });
    }
    const options = { submit: "Try it on the log", kind: "plain", isDisposable: true };
    fill(choices, form({ fields: ruleFields(tool), save, ...options }));
  }

  offer(first);
}
