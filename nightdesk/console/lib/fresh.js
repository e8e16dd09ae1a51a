// Keeps an open screen true to records whose changes no subscription carries.

import { every, paced } from "./pace.js";
import { refresh } from "./router.js";

const POLL_MS = 5000;

/** Runs `job` every few seconds while the tab can be seen, and as soon as it is seen again. */
export function poll(signal, job) {
  const run = paced(job);
  const runIfSeen = () => document.hidden || run();
  every(POLL_MS, signal, runIfSeen);
  document.addEventListener("visibilitychange", runIfSeen, { signal });
}

/** Gives what `read` gives, and draws the screen again once that has changed. */
export async function followed(signal, read) {
  const first = await read();
  const drawn = JSON.stringify(first);
  poll(signal, async () => {
    if (JSON.stringify(await read()) !== drawn && !signal.aborted) await refresh();
  });
  return first;
}
