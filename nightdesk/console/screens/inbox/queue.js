// The list of cards, oldest first. A card that waits for a decision never moves by itself: new ones
// join at the end, and a decided one leaves only when that shifts none that can be seen.

import { needsAttention } from "../../components/action.js";
import { button } from "../../components/button.js";
import { query } from "../../lib/api.js";
import { h } from "../../lib/dom.js";
import { refresh } from "../../lib/router.js";
import { Card, PROPOSAL } from "./card.js";
import { checkFreshness } from "./stale.js";

const PAGE = 20;
const MOST_ARRIVALS = 200;
const OUTCOME_SHOWS_MS = 5000;
const OLDEST = `query($filter: ActionFilter, $before: String) {
  actions(filter: $filter, last: ${PAGE}, before: $before) {
    nodes { ${PROPOSAL} } pageInfo { hasPreviousPage startCursor } } }`;

export class Queue {
  #cards = new Map();
  #newsWhileLoading = new Map();
  #loading = 0;
  #before;

  /** `options` go to each card. */
  constructor(tools, filter, options) {
    this.tools = tools;
    this.filter = { ...filter, approvalStatuses: ["PENDING"] };
    this.options = options;
    this.gap = h(
      "div.more",
      { hidden: true },
      button("Show more", () => this.loadMore()),
    );
    this.arrivals = h("div.cards");
    this.backlog = h("div.cards");
    this.overflow = h(
      "div.more",
      { hidden: true },
      button("Show the rest", () => refresh()),
    );
    this.element = h("div", this.backlog, this.gap, this.arrivals, this.overflow);
  }

  /** In the order that they show. */
  get cards() {
    return [...this.element.querySelectorAll(".card")].map((each) => this.#cards.get(each.id));
  }

  get hasMore() {
    return !this.gap.hidden || !this.overflow.hidden;
  }

  async loadMore(list = this.backlog) {
    this.#loading++;
    try {
      const { actions } = await query(OLDEST, { filter: this.filter, before: this.#before });
      this.#before = actions.pageInfo.startCursor ?? this.#before;
      (list === this.backlog ? this.gap : this.overflow).hidden = !actions.pageInfo.hasPreviousPage;
      for (const action of actions.nodes.reverse()) this.#add(action, list);
    } finally {
      if (!--this.#loading) this.#newsWhileLoading.clear();
    }
    this.options.onChange();
  }

  /** For a list that was read before the subscription was live. */
  async catchUp() {
    await checkFreshness(this.cards);
    if (this.gap.hidden) await this.loadMore(this.arrivals);
  }

  /** Gives the new card, unless the action is on the page already or has to wait its turn. */
  arrive(action) {
    if (this.arrivals.childElementCount < MOST_ARRIVALS) return this.#add(action, this.arrivals);
    this.overflow.hidden = false;
  }

  update(action) {
    if (this.#loading) this.#newsWhileLoading.set(action.id, action);
    this.#cards.get(action.id)?.update(action);
  }

  clearDecided() {
    for (const card of this.cards) if (!card.isPending()) this.#remove(card);
    this.options.onChange();
  }

  /** Lets decided cards go that have been seen. A failure stays until a person clears it. */
  tidy() {
    const cards = this.cards;
    const done = cards.filter(
      ({ action, changedAt }) =>
        performance.now() - changedAt > OUTCOME_SHOWS_MS &&
        action.executionStatus !== "RUNNING" &&
        !needsAttention(action),
    );
    if (!done.length) return;
    const inView = cards.filter((card) => card.isPending() && card.isInView());
    const places = () => inView.map(({ element }) => element.getBoundingClientRect().top).join();
    const [before, scrolled] = [places(), scrollY];
    for (const card of done.reverse()) {
      card.element.hidden = true;
      const hasShifted = places() !== before;
      card.element.hidden = false;
      if (hasShifted) {
        if (scrollY !== scrolled) scrollTo(0, scrolled);
        return;
      }
      this.#remove(card);
    }
  }

  #add(action, list) {
    if (this.#cards.has(action.id) || action.approvalStatus !== "PENDING") return undefined;
    const card = new Card(action, this.tools, this.options);
    card.element.id = action.id;
    this.#cards.set(action.id, card);
    list.append(card.element);
    if (this.#newsWhileLoading.has(action.id)) card.update(this.#newsWhileLoading.get(action.id));
    return card;
  }

  #remove(card) {
    card.element.remove();
    this.#cards.delete(card.action.id);
  }
}
