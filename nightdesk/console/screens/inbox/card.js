// One proposal. Its height never changes, so the cards below it stay where they are.

import {
  ACTION,
  actionTitle,
  changes,
  needsAttention,
  outcomeText,
} from "../../components/action.js";
import { badge } from "../../components/badge.js";
import { button } from "../../components/button.js";
import { EVENT, eventLine } from "../../components/event.js";
import { icon } from "../../components/icon.js";
import { meta, notice } from "../../components/layout.js";
import { modelBadge } from "../../components/model.js";
import { age, time } from "../../components/time.js";
import { toastError } from "../../components/toast.js";
import { named } from "../../components/values.js";
import { lookUp } from "../../lib/api.js";
import { fill, h, holdHeight, uniqueId } from "../../lib/dom.js";
import { subscribe } from "../../lib/live.js";
import { paced } from "../../lib/pace.js";
import { may } from "../../lib/viewer.js";
import { count, lacking } from "../../lib/words.js";
import { approve, edit, reject } from "./decisions.js";
import { STALENESS, staleNotice } from "./stale.js";

const PREVIEW = "preview { summary changes { verb noun label fields { field before after } } }";
export const PROPOSAL = `${ACTION} heldReason ${STALENESS} expiresAt rationale causes { ${EVENT} }
  reservation { id } session { id status model eventCount } ${PREVIEW}`;

const SESSION_END = `subscription($id: ID, $after: String) {
  sessionProgress(sessionId: $id, after: $after, kinds: [FINISHED]) { cursor } }`;
const UNSETTLED = ["NOT_RUN", "RUNNING"];
const NO_REASON = "The agent gave no reason.";

export class Card {
  /** With `onSelect` it is one of a list. `onChange` is called when its state changes. */
  constructor(action, tools, { signal, onSelect, onChange }) {
    this.action = action;
    this.tool = tools.find((each) => each.name === action.toolName);
    this.mayDecide = may("approve_actions", this.tool?.permission);
    this.onChange = onChange;
    this.footer = h("footer", { "aria-live": "polite" });
    const titleId = uniqueId();
    const title = actionTitle(action);
    this.box = h("input", {
      type: "checkbox",
      "aria-label": `Select: ${title}`,
      disabled: !this.mayDecide,
      oninput: onSelect,
    });
    this.title = onSelect ? h("a", { href: this.address }, title) : h("span", title);
    this.changes = h("div.changes", changes(action));
    this.element = h(
      "article.card",
      { tabindex: -1, "aria-labelledby": titleId },
      h(
        "header",
        h("h2", { id: titleId }, this.title),
        onSelect && this.mayDecide && h("label.select", this.box),
      ),
      this.#byline(),
      staleNotice(action.staleReasons),
      action.heldReason && notice("warn", action.heldReason),
      this.changes,
      h("dl.facts.grounds", h("dt", "Why"), this.#rationale(signal), this.#causes(), this.#stay()),
      this.footer,
    );
    this.#showState();
  }

  get address() {
    return `/inbox/${this.action.id}`;
  }

  isPending() {
    return this.action.approvalStatus === "PENDING";
  }

  isStale() {
    return this.action.staleReasons.length > 0;
  }

  isInView() {
    const { top, bottom } = this.element.getBoundingClientRect();
    return bottom > 0 && top < innerHeight;
  }

  /** Takes news of its state. Answers can overtake each other, so it never goes back. */
  update(news) {
    if (news.approvalStatus === "PENDING") return this.#showStaleness(news);
    const isSettled = ({ executionStatus }) => !UNSETTLED.includes(executionStatus);
    if (isSettled(this.action) && !isSettled(news)) return;
    const hadFocus = this.footer.contains(document.activeElement);
    if (news.editedArguments && !this.action.editedArguments) this.#showEdits().catch(toastError);
    this.action = { ...this.action, ...news, preview: this.action.preview };
    this.changedAt = performance.now();
    this.#showState();
    if (hadFocus) this.element.focus({ preventScroll: true });
    this.onChange?.();
  }

  /** Shows what was approved in the room of what was proposed. */
  async #showEdits() {
    const { preview } = await lookUp("action", this.action.id, PREVIEW);
    this.action = { ...this.action, preview };
    if (!this.element.matches(".whole")) {
      for (const part of [this.title.parentElement, this.changes]) holdHeight(part);
    }
    fill(this.title, actionTitle(this.action));
    fill(this.changes, changes(this.action));
  }

  /** Only the button's label changes, so that the card keeps its height. */
  #showStaleness({ staleReasons, staleKey }) {
    if (staleReasons) this.action = { ...this.action, staleReasons, staleKey };
    const approval = this.footer.querySelector("[data-key=a]");
    if (approval) approval.textContent = this.#approvalLabel();
  }

  #approvalLabel() {
    return this.isStale() ? "Review change" : "Approve";
  }

  #showState() {
    const { action } = this;
    this.element.classList.toggle("settled", !this.isPending());
    if (this.isPending()) return fill(this.footer, this.#controls());
    this.box.checked = false;
    this.box.disabled = true;
    const [tone, symbol] = outcomeLook(action);
    fill(this.footer, h(`p.outcome.${tone}`, icon(symbol), h("span.clamped", outcomeText(action))));
  }

  #controls() {
    if (!this.mayDecide) {
      const names = lacking("approve_actions", this.tool?.permission);
      return h("p.outcome", `To decide this, your role needs ${names}.`);
    }
    return [
      button(this.#approvalLabel(), () => approve(this), {
        kind: "primary",
        "data-key": "a",
      }),
      this.tool && button("Edit", () => edit(this), { "data-key": "e" }),
      button("Reject", () => reject([this]), { "data-key": "r" }),
    ];
  }

  #byline() {
    const { agent, property, session, sandbox, createdAt, expiresAt } = this.action;
    const zone = property?.timezone;
    return h(
      "div.byline",
      meta(agent.name, !actionTitle(this.action).includes(property?.name) && property?.name),
      modelBadge(session?.model ?? agent.model),
      sandbox && badge("Sandbox"),
      expiresAt && this.isPending() && badge(["Expires ", time(expiresAt, zone)], "warn"),
      h("span.waited", age(createdAt, zone), " ago"),
    );
  }

  #rationale(signal) {
    const { id, rationale, session } = this.action;
    const text = h("span.clamped", rationale ?? NO_REASON);
    if (rationale || session?.status !== "RUNNING") return h("dd", text);
    text.textContent = "The agent is still writing…";
    const receive = paced(async () => {
      text.textContent = (await lookUp("action", id, "rationale")).rationale ?? NO_REASON;
    });
    subscribe(SESSION_END, { variables: { id: session.id }, signal, receive });
    return h("dd.reserved", text);
  }

  /** Whose door or task it is, where the call itself does not say. */
  #stay() {
    const { reservation, arguments: given } = this.action;
    if (!reservation || Object.values(given ?? {}).includes(reservation.id)) return null;
    const link = h("a", { href: `/reservations/${reservation.id}` }, named(reservation.id));
    return [h("dt", "Stay"), h("dd", link)];
  }

  #causes() {
    const { causes, session, property } = this.action;
    if (!causes.length) return null;
    const lines = causes.map((event) => eventLine(event, property));
    const others = session.eventCount - causes.length;
    const rest = h("a", { href: `/sessions/${session.id}` }, `and ${count(others, "more event")}`);
    return [h("dt", "After"), h("dd", lines, others > 0 && meta(rest))];
  }
}

/** [tone, icon] */
function outcomeLook(action) {
  if (needsAttention(action)) return ["bad", "warning"];
  if (action.executionStatus === "SUCCEEDED") return ["good", "check"];
  return ["plain", action.executionStatus === "RUNNING" ? "session" : "close"];
}
