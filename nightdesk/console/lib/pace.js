/** Runs an async job when asked, one at a time with a pause between, and never drops the last ask. */
export function paced(job, pauseMs = 500) {
  let isRunning = false;
  let isWanted = false;
  return async () => {
    isWanted = true;
    if (isRunning) return;
    isRunning = true;
    while (isWanted) {
      isWanted = false;
      // If a request fails, the connection notice says so, and catching up asks again.
      await job().catch((error) => error.code || reportError(error));
      await new Promise((resolve) => setTimeout(resolve, pauseMs));
    }
    isRunning = false;
  };
}

export function every(ms, signal, job) {
  if (signal.aborted) return;
  const timer = setInterval(job, ms);
  signal.addEventListener("abort", () => clearInterval(timer));
}
