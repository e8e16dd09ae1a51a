import { button } from "./components/button.js";
import { empty } from "./components/layout.js";
import { startShell } from "./components/shell.js";
import { post } from "./lib/api.js";
import { h } from "./lib/dom.js";
import { reload } from "./lib/router.js";
import { loadViewer } from "./lib/viewer.js";

async function start() {
  const linkProblem = location.pathname === "/welcome" ? await useLink() : null;
  try {
    await loadViewer();
  } catch (error) {
    if (error.code !== "UNAUTHENTICATED") return showFailure(error);
    const { default: signIn } = await import("./screens/sign-in.js");
    return document.body.prepend(signIn(linkProblem));
  }
  // Starting afresh leaves nothing on the page that the viewer may no longer see.
  addEventListener("signed-out", reload);
  addEventListener("access-changed", reload);
  await startShell(linkProblem);
}

/** Spends the one-time link in the address, and gives what was wrong with it, if anything. */
async function useLink() {
  const token = location.hash.slice(1);
  history.replaceState(null, "", "/");
  try {
    await post("/auth/link", { token });
  } catch (error) {
    return error.code === "INVALID_INPUT"
      ? "This link is not complete. Copy all of it."
      : error.message;
  }
}

function showFailure({ message }) {
  const action = button("Try again", () => location.reload());
  document.body.prepend(
    h("main", empty({ title: "Nightdesk did not load", text: message, action })),
  );
}

start();
