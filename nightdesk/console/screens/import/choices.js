// The answers that a person can give about a CSV file, for whatever it does not make plain.

import { field } from "../../components/field.js";
import { disclosure, section } from "../../components/layout.js";
import { h } from "../../lib/dom.js";
import { choices, words } from "../../lib/words.js";

const COLUMNS = `CHECK_IN CHECK_OUT NIGHTS LISTING GUEST_NAME CONFIRMATION_CODE STATUS PHONE EMAIL
  AMOUNT CURRENCY GUESTS FIRST_NAME LAST_NAME ADULTS CHILDREN INFANTS CHECK_IN_TIME CHECK_OUT_TIME
  CANCELLED_ON`.split(/\s+/);
const DATE_ORDERS = [
  { value: "MONTH_FIRST", label: "Month first: 3/4 is March 4" },
  { value: "DAY_FIRST", label: "Day first: 3/4 is 3 April" },
];
const MOST_ASKED = 50;

export class Answers {
  #columns = new Map();
  #listings = new Map();
  #statuses = new Map();
  #dateOrder = null;

  /** As arguments of previewImport and importReservations. */
  get input() {
    const given = (answers) => [...answers].filter(([, answer]) => answer);
    return {
      dateOrder: this.#dateOrder,
      mapping: [...this.#columns].map(([column, header]) => ({ column, header })),
      listings: given(this.#listings).map(([listing, propertyId]) => ({ listing, propertyId })),
      statuses: given(this.#statuses).map(([word, status]) => ({ word, status })),
    };
  }

  /** The controls for a preview. `onChange` is called after each answer. */
  controls(preview, properties, onChange) {
    if (!preview.headers.length) return null;
    const ask = (label, options, value, keep, blank) => {
      const onchange = ({ target }) => (keep(target.value || null), onChange());
      return field({
        name: label,
        label,
        type: "select",
        options,
        value,
        blank,
        onchange,
        half: true,
      }).element;
    };
    const askEach = (title, answers, open, options) => {
      const keys = [...new Set([...answers.keys(), ...open])].sort().slice(0, MOST_ASKED);
      const one = (key) =>
        ask(key, options, answers.get(key), (it) => answers.set(key, it), "Skip these rows");
      return keys.length > 0 && section({ title }, h("div.fields", keys.map(one)));
    };
    const headers = preview.headers.map((each) => ({ value: each, label: each }));
    const column = (name) => {
      const header = preview.mapping.find((each) => each.column === name)?.header;
      return ask(words(name), headers, header, (it) => this.#columns.set(name, it));
    };
    const order = (it) => (this.#dateOrder = it);
    const layout = disclosure(
      "Columns and dates",
      h(
        "div.fields",
        ask("Date order", DATE_ORDERS, preview.dateOrder, order, "Not known"),
        COLUMNS.map(column),
      ),
    );
    layout.open = Boolean(preview.questions.length || this.#columns.size || this.#dateOrder);
    const unmatched = preview.listings.filter((each) => !each.propertyId).map((it) => it.listing);
    const statuses = choices("CONFIRMED", "TENTATIVE", "CANCELLED");
    return [
      layout,
      askEach("Which property is each listing?", this.#listings, unmatched, properties),
      askEach("What does each status mean?", this.#statuses, preview.unknownStatuses, statuses),
    ];
  }
}
