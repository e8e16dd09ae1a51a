// Approving, editing and rejecting. Each takes cards, and shows the outcome on them.

import { OUTCOME, actionTitle, outcomeText } from "../../components/action.js";
import { formDialog } from "../../components/dialog.js";
import { schemaFields } from "../../components/schema-fields.js";
import { toast } from "../../components/toast.js";
import { ApiError, lookUpEach, mutateEach } from "../../lib/api.js";
import { h } from "../../lib/dom.js";
import { may } from "../../lib/viewer.js";
import { count } from "../../lib/words.js";
import { checkFreshness, confirmStale } from "./stale.js";

export function approve(card) {
  return decide("approveAction", [card]);
}

export function approveMany(cards) {
  formDialog({
    title: `Approve ${count(cards.length, "proposal")}?`,
    intro: titles(cards),
    submit: "Approve",
    save: () => decide("approveAction", cards),
  });
}

export function reject(cards) {
  formDialog({
    title: cards.length > 1 ? `Reject ${cards.length} proposals` : "Reject this proposal",
    intro: titles(cards),
    fields: [
      { name: "reason", type: "textarea", required: false, hint: "The agent reads this." },
      may("modify_memories") && lessonField(cards),
    ],
    submit: "Reject",
    save: ({ reason, scope }) =>
      decide("rejectAction", cards, { reason, remember: scope && { scope } }),
  });
}

function lessonField(cards) {
  const allHave = (name) => cards.every(({ action }) => action[name]);
  const options = [
    allHave("reservation") && { value: "RESERVATION", label: "For this stay" },
    allHave("property") && { value: "PROPERTY", label: "For this property" },
    may("modify_agents") && { value: "AGENT", label: "For this agent, everywhere" },
    { value: "ORGANIZATION", label: "For every agent" },
  ];
  return {
    name: "scope",
    label: "Keep it as a memory",
    type: "select",
    blank: "No",
    options: options.filter(Boolean),
    hint: "Later sessions see the reason alone, so write it as a lasting fact.",
  };
}

export function edit(card) {
  const { action, tool } = card;
  formDialog({
    title: "Edit and approve",
    intro: titles([card]),
    fields: schemaFields(tool.inputSchema, action.arguments, action.property?.timezone),
    values: action.arguments,
    submit: "Approve with edits",
    // Only the changes go, so a secret that is masked for this person keeps its real value.
    save: (_, changes) =>
      decide("approveAction", [card], {
        editedArguments: Object.keys(changes).length ? changes : undefined,
      }),
  });
}

/** Throws if any of the cards is left undecided. */
async function decide(mutation, cards, input) {
  const inputs = cards.map(({ action }) => ({ actionId: action.id, ...input }));
  const results = await mutateEach(mutation, inputs, OUTCOME);
  const refused = [];
  results.forEach((result, index) => {
    if (result instanceof ApiError) refused.push({ card: cards[index], error: result });
    else cards[index].update(result);
  });

  // Someone may have been first, or the answer may have been lost on its way back.
  const ids = refused.map(({ card }) => card.action.id);
  (await lookUpEach("action", ids, OUTCOME)).forEach((action, index) => {
    if (action?.id) refused[index].card.update(action);
  });
  const undecided = refused.filter(({ card }) => card.isPending());
  const taken = refused.filter(({ card }) => !card.isPending());
  if (taken.length) {
    const which = cards.length > 1 ? `${count(taken.length, "was", "were")} already` : "Already";
    toast(`${which} decided. ${outcomeText(taken[0].card.action)}`);
  }
  const stale = undecided.filter(({ error }) => error.field === "confirmStale");
  await checkFreshness(stale.map(({ card }) => card));
  if (stale.length && cards.length === 1) {
    return confirmStale(cards[0], () => decide(mutation, cards, { ...input, confirmStale: true }));
  }
  if (stale.length) {
    const message = `${count(stale.length, "proposal is", "proposals are")} out of date. Review each by itself.`;
    throw new ApiError(message, { code: "CONFLICT" });
  }
  if (undecided.length) throw undecided[0].error;
}

function titles(cards) {
  const title = ({ action }) => h("li", actionTitle(action));
  return h(cards.length > 1 ? "ul.records" : "ul", cards.map(title));
}
