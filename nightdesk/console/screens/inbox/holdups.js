// Work that will never reach the inbox unless a person steps in.

import { notice } from "../../components/layout.js";
import { toast } from "../../components/toast.js";
import { query } from "../../lib/api.js";
import { fill, h, holdHeight } from "../../lib/dom.js";
import { poll } from "../../lib/fresh.js";
import { count } from "../../lib/words.js";

const DAY_MS = 24 * 60 * 60 * 1000;
const HOLDUPS = `query($skipped: EventFilter) {
  agents(first: 250) { nodes { id name health { waitingEvents problems { message } } } }
  events(filter: $skipped) { totalCount } }`;

/** Notices for the top of the inbox. While `mayMoveCards()` is false, they keep their size. */
export async function holdups(signal, mayMoveCards) {
  const element = h("div.holdups");
  let known = await read();
  let rooms = draw(known);
  let isCramped = false;

  function draw(found) {
    const made = new Map(found.map((each) => [each.kind, h("div", line(each))]));
    fill(element, [...made.values()]);
    return made;
  }

  function drawInSameRooms(found) {
    for (const [kind, room] of rooms) {
      const holdup = found.find((each) => each.kind === kind);
      holdHeight(room);
      fill(room, holdup && line(holdup));
    }
    const news = found.find(({ kind }) => !known.some((each) => each.kind === kind));
    if (news) toast(news.text, "bad");
  }

  poll(signal, async () => {
    const found = await read();
    const hasChanged = JSON.stringify(found) !== JSON.stringify(known);
    if (signal.aborted || !(hasChanged || isCramped)) return;
    isCramped = !mayMoveCards();
    if (!isCramped) rooms = draw(found);
    else if (hasChanged) drawInSameRooms(found);
    known = found;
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
      kind: "waiting",
      text: `Events wait for ${first.name}. ${first.health.problems[0].message}`,
      label: "Open the agent",
      href: `/agents/${first.id}`,
    },
    stuck.length > 1 && {
      kind: "waiting",
      text: `Events wait for ${stuck.length} agents that cannot run.`,
      label: "See why",
      href: "/agents",
    },
    events.totalCount > 0 && {
      kind: "skipped",
      text: `${count(events.totalCount, "event was", "events were")} skipped in the last day.`,
      label: "Review and retry",
      href: "/events?status=SKIPPED&sandbox=no",
    },
  ].filter(Boolean);
}
