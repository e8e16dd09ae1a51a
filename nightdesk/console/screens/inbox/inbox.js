import { OUTCOME, actionTitle } from "../../components/action.js";
import { button, linkButton } from "../../components/button.js";
import { field } from "../../components/field.js";
import { icon } from "../../components/icon.js";
import { empty, page } from "../../components/layout.js";
import { toastError } from "../../components/toast.js";
import { query } from "../../lib/api.js";
import { fill, h } from "../../lib/dom.js";
import { subscribe } from "../../lib/live.js";
import { every } from "../../lib/pace.js";
import { queryValue, refresh, setQueryValue } from "../../lib/router.js";
import { loadTools } from "../../lib/tools.js";
import { may } from "../../lib/viewer.js";
import { bulkBar } from "./bulk.js";
import { PROPOSAL } from "./card.js";
import { holdups } from "./holdups.js";
import { listenToKeys, showShortcuts } from "./keyboard.js";
import { Queue } from "./queue.js";
import { checkFreshness } from "./stale.js";

const UPDATES = `subscription($agentId: ID, $after: String) {
  pendingActions(agentId: $agentId, after: $after, kinds: [SYNCED, PROPOSED, DECIDED, EXECUTED]) {
    kind cursor action { ${OUTCOME} ${PROPOSAL} } } }`;
const AGENTS = "{ agents(first: 250) { nodes { value: id label: name } } }";
const FRESHNESS_MS = 5000;
const WAIT_FOR_SOCKET_MS = 1000;

export default async function inbox({ signal }) {
  const agentId = queryValue("agent") || undefined;
  const bulk = bulkBar(() => queue.cards);
  const clear = button("Clear decided", () => queue.clearDecided(), { kind: "quiet" });
  const news = h("div.arrival", { role: "status" });
  const [live, loaded] = [Promise.withResolvers(), Promise.withResolvers()];
  let newest, queue;

  // The list is read once the subscription is live, so that nothing falls between the two. If the
  // socket is late it is read anyway, and again later. Messages wait their turn behind the list.
  let isLive = false;
  function receive(message) {
    isLive = true;
    live.resolve();
    loaded.promise.then(() => take(message));
  }
  subscribe(UPDATES, { variables: { agentId }, signal, receive, restart: refresh });
  setTimeout(live.resolve, WAIT_FOR_SOCKET_MS);
  const waitingInView = () => queue.cards.filter((card) => card.isPending() && card.isInView());
  const [tools, { agents }, warnings] = await Promise.all([
    loadTools(),
    query(AGENTS),
    holdups(signal, () => queue && !waitingInView().length),
    live.promise,
  ]);
  let isBehind = !isLive;
  const nothing = allClear(agents.nodes);
  const options = { signal, onSelect: bulk.update, onChange };
  queue = new Queue(tools, { agentIds: agentId && [agentId] }, options);
  await queue.loadMore();
  loaded.resolve();

  function take({ kind, action }) {
    if (kind === "SYNCED" && isBehind) queue.catchUp().then(() => (isBehind = false), toastError);
    else if (kind === "PROPOSED") announce(queue.arrive(action));
    else if (action) queue.update(action);
  }

  /** Points to a card that arrived out of sight. */
  function announce(card) {
    onChange();
    if (!card?.element.isConnected || card.isInView()) return;
    const go = () => (card.element.scrollIntoView(), card.element.focus(), onChange());
    const label = [icon("down"), h("span", "New: ", actionTitle(card.action))];
    fill(news, h("button", { type: "button", onclick: go }, label));
    newest = card;
  }

  function onChange() {
    const { cards } = queue;
    nothing.hidden = cards.length > 0 || queue.hasMore;
    // It keeps its room, or its coming could wrap the header and move every card.
    clear.style.visibility = cards.every((card) => card.isPending()) ? "hidden" : "";
    if (newest && (!newest.isPending() || newest.isInView())) {
      newest = null;
      fill(news);
    }
    bulk.update();
  }

  every(1000, signal, () => (queue.tidy(), onChange()));
  every(FRESHNESS_MS, signal, () => checkFreshness(waitingInView()));
  listenToKeys(() => queue.cards, signal);
  const help = button("Shortcuts", showShortcuts, { kind: "quiet" });
  help.classList.add("wide");
  const actions = [clear, help, agents.nodes.length > 1 && agentPicker(agents.nodes, agentId)];
  return page(
    { title: "Inbox", narrow: true, actions },
    h("div", warnings, nothing, queue.element, news, bulk.element),
  );
}

function agentPicker(options, value) {
  const onchange = ({ target }) => (setQueryValue("agent", target.value), refresh());
  const spec = { name: "agent", type: "select", blank: "All agents", options, value, onchange };
  return field(spec).element;
}

function allClear(agents) {
  if (agents.length) {
    return empty({
      symbol: "check",
      title: "Nothing waits for you",
      text: "When an agent asks before acting, its proposal appears here at once.",
      action: linkButton("See what the agents did", "/actions"),
    });
  }
  return empty({
    symbol: "inbox",
    title: "No agents yet",
    text: "Agents watch your properties, and ask here before they change anything.",
    action:
      may("modify_agents") && linkButton("Create an agent", "/agents/new", { kind: "primary" }),
  });
}
