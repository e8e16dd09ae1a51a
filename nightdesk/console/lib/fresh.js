// Keeps an open screen true to records whose changes no subscription carries.

import { every, paced } from "./pace.js";

const POLL_MS = 5000;
const failures = new Map();

/**
 * Runs `job` every few seconds while the tab can be seen, and as soon as it is seen again.
 * A "behind" event carries why some job fails, or nothing once none does.
 */
export function poll(signal, job) {
  function report(error) {
    if (error && !signal.aborted) failures.set(job, error.message);
    else failures.delete(job);
    dispatchEvent(new CustomEvent("behind", { detail: [...failures.values()][0] }));
  }

  const run = paced(async () => {
    if (signal.aborted) return;
    try {
      await job();
      report();
    } catch (error) {
      report(error);
      throw error;
    }
  });
  const runIfSeen = () => document.hidden || run();
  every(POLL_MS, signal, runIfSeen);
  document.addEventListener("visibilitychange", runIfSeen, { signal });
  signal.addEventListener("abort", () => report());
}
