// Approving, editing and rejecting. Each takes cards, and shows the outcome on them.

import { OUTCOME, actionTitle, outcomeText } from "../../components/action.js";
import { formDialog } from "../../components/dialog.js";
import { schemaFields } from "../../components/schema-fields.js";
import { toast } from "../../components/toast.js";
import { ApiError, mutateEach } from "../../lib/api.js";
import { fill, h } from "../../lib/dom.js";
import { may } from "../../lib/viewer.js";
import { count } from "../../lib/words.js";
import { checkFreshness, staleNotice } from "./stale.js";

const STALE = { code: "CONFLICT", field: "confirmStale" };

/** Runs a fresh proposal at once, and shows what has changed about a stale one. */
export async function approve(card) {
  if (!card.isStale()) {
    try {
      return await decide("approveAction", [card]);
    } catch (error) {
      if (error.field !== STALE.field) throw error;
    }
  }
  approvalDialog(card, { title: "Approve it anyway?", submit: "Approve anyway" });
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
  approvalDialog(card, {
    title: "Edit and approve",
    fields: schemaFields(tool.inputSchema, action.arguments, action.property?.timezone),
    values: action.arguments,
    submit: "Approve with edits",
  });
}

/** Approving confirms the changes that the dialog has shown, and no later ones. */
function approvalDialog(card, options) {
  let shown = card.action;
  const warning = h("div", staleNotice(shown.staleReasons));

  async function save(_, changes) {
    // Only the changes go, so a secret that is masked for this person keeps its real value.
    const editedArguments = Object.keys(changes).length ? changes : undefined;
    const confirmation = { confirmStale: Boolean(shown.staleKey), staleKey: shown.staleKey };
    try {
      await decide("approveAction", [card], { editedArguments, ...confirmation });
    } catch (error) {
      if (error.field !== STALE.field) throw error;
      shown = card.action;
      fill(warning, staleNotice(shown.staleReasons)).scrollIntoView({ block: "nearest" });
      throw new ApiError(
        "Not approved yet. Read what has changed, above, and decide again.",
        STALE,
      );
    }
  }

  formDialog({ ...options, intro: h("div.stack.tight", titles([card]), warning), save });
}

/** Throws if any of the cards is left undecided. */
async function decide(mutation, cards, input) {
  const inputs = cards.map(({ action }) => ({ actionId: action.id, ...input }));
  const errors = new Map();
  (await mutateEach(mutation, inputs, OUTCOME)).forEach((result, index) => {
    if (result instanceof ApiError) errors.set(cards[index], result);
    else cards[index].update(result);
  });

  // Someone may have been first, or the answer may have been lost on its way back.
  const refused = [...errors.keys()];
  await checkFreshness(refused);
  const taken = refused.filter((card) => !card.isPending());
  if (taken.length) {
    const which = cards.length > 1 ? `${count(taken.length, "was", "were")} already` : "Already";
    toast(`${which} decided. ${outcomeText(taken[0].action)}`);
  }
  const left = refused.filter((card) => card.isPending()).map((card) => errors.get(card));
  const stale = left.filter(({ field }) => field === STALE.field);
  if (stale.length) {
    const which = count(stale.length, "proposal is", "proposals are");
    throw new ApiError(`${which} out of date. Review each by itself.`, STALE);
  }
  if (left.length) throw left[0];
}

function titles(cards) {
  const title = ({ action }) => h("li", actionTitle(action));
  return h(cards.length > 1 ? "ul.records" : "ul", cards.map(title));
}
