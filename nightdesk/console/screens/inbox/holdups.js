// Work that will never reach the inbox unless a person steps in.

import { notice } from "../../components/layout.js";
import { toast } from "../../components/toast.js";
import { query } from "../../lib/api.js";
import { fill, h } from "../../lib/dom.js";
import { poll } from "../../lib/fresh.js";
import { count } from "../../lib/words.js";

const DAY_MS = 24 * 60 * 60 * 1000;
const HOLDUPS = `query($skipped: EventFilter) {
  agents(first: 250) { nodes { id name health { waitingEvents problems { message } } } }
  events(filter: $skipped) { totalCount } }`;

/** Notices for the top of the inbox. While `mayMoveCards()` is false, they keep their size. */
export async function holdups(signal, mayMoveCards) {
  const element = h("div.holdups");
  let drawn = await read();
  let known = drawn;
  fill(element, drawn.map(line));

  poll(signal, async () => {
    const found = await read();
    const isIn = (some, { text }) => some.some((each) => each.text === text);
    const news = found.find((each) => !isIn(known, each));
    known = found;
    if (mayMoveCards() && JSON.stringify(found) !== JSON.stringify(drawn)) {
      drawn = found;
      fill(element, drawn.map(line));
    } else if (news) toast(news.text, "bad");
    drawn.forEach((each, index) => {
      element.children[index].style.visibility = isIn(found, each) ? "" : "hidden";
    });
  });
  return element;
}

function line({ text, label, href }) {
  return notice("warn", text, " ", h("a", { href }, label));
}

async function read() {
  const createdAt = { from: new Date(Date.now() - DAY_MS) };
  const skipped = { statuses: ["SKIPPED"], sandbox: false, createdAt };
  const { agents, events } = await query(HOLDUPS, { skipped });
  const stuck = agents.nodes.filter(({ health }) => health.waitingEvents && health.problems.length);
  const [first] = stuck;
  return [
    stuck.length === 1 && {
      text: `Events wait for ${first.name}. ${first.health.problems[0].message}`,
      label: "Open the agent",
      href: `/agents/${first.id}`,
    },
    stuck.length > 1 && {
      text: `Events wait for ${stuck.length} agents that cannot run.`,
      label: "See why",
      href: "/agents",
    },
    events.totalCount > 0 && {
      text: `${count(events.totalCount, "event was", "events were")} skipped in the last day.`,
      label: "Review and retry",
      href: "/events?status=SKIPPED&sandbox=no",
    },
  ].filter(Boolean);
}
