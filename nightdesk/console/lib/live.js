// Subscriptions, on one WebSocket. After a lost connection each resumes from its last cursor.

import { dataOf, query } from "./api.js";

const FIRST_RETRY_MS = 250;
const LONGEST_RETRY_MS = 3000;
const PING_MS = 10_000;

const subscriptions = new Map();
let socket = null;
let isReady = false;
let lastId = 0;
let retryMs = FIRST_RETRY_MS;

/**
 * Calls `receive` with each message until `signal` aborts. The text takes `$after: String` and
 * selects `cursor`. If the server cannot resume from a cursor, `restart` is called instead.
 */
export function subscribe(text, { variables, signal, receive, restart }) {
  if (signal?.aborted) return;
  const id = String(++lastId);
  subscriptions.set(id, { text, variables, receive, restart });
  signal?.addEventListener("abort", () => {
    if (subscriptions.delete(id) && isReady) send({ id, type: "complete" });
  });
  if (isReady) start(id);
  else if (!socket) connect();
}

function connect() {
  const opened = new WebSocket(
    `${location.origin.replace("http", "ws")}/graphql`,
    "graphql-transport-ws",
  );
  // A phone that changes network keeps a dead socket open for minutes, unless it is asked.
  let hasAnswered = false;
  const pinger = setInterval(() => {
    if (!hasAnswered) return lose();
    hasAnswered = false;
    send({ type: "ping" });
  }, PING_MS);

  function lose() {
    clearInterval(pinger);
    opened.onclose = opened.onmessage = null;
    opened.close();
    setReady(false);
    query("{ viewer { id } }").catch(() => {}); // Finds out whether the sign-in has ended.
    setTimeout(connect, retryMs);
    retryMs = Math.min(retryMs * 2, LONGEST_RETRY_MS);
  }

  socket = opened;
  opened.onopen = () => send({ type: "connection_init" });
  opened.onclose = lose;
  opened.onmessage = ({ data }) => {
    hasAnswered = true;
    handle(JSON.parse(data));
  };
}

function handle({ type, id, payload }) {
  const subscription = subscriptions.get(id);
  if (type === "connection_ack") {
    setReady(true);
    for (const each of subscriptions.keys()) start(each);
  } else if (type === "complete") {
    subscriptions.delete(id);
  } else if (subscription) {
    let data;
    try {
      data = dataOf(type === "error" ? { errors: payload } : payload);
    } catch (error) {
      return recover(id, error);
    }
    const [message] = Object.values(data);
    retryMs = FIRST_RETRY_MS;
    subscription.after = message.cursor ?? subscription.after;
    subscription.receive(message);
  }
}

function recover(id, { code }) {
  const subscription = subscriptions.get(id);
  if (code === "CURSOR_EXPIRED") {
    subscription.after = undefined;
    if (subscription.restart) return subscription.restart();
  }
  if (code === "FORBIDDEN") dispatchEvent(new Event("access-changed"));
  if (code === "FORBIDDEN" || code === "NOT_FOUND") return subscriptions.delete(id);
  socket.onclose(); // Says that the page is not live, and tries again after a pause.
}

function start(id) {
  const { text, variables, after } = subscriptions.get(id);
  send({ id, type: "subscribe", payload: { query: text, variables: { ...variables, after } } });
}

function send(message) {
  socket.send(JSON.stringify(message));
}

function setReady(value) {
  isReady = value;
  dispatchEvent(new CustomEvent("connection", { detail: value }));
}
