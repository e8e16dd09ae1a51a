import { button } from "../../components/button.js";
import { form } from "../../components/form.js";
import { facts, section } from "../../components/layout.js";
import { toast } from "../../components/toast.js";
import { post } from "../../lib/api.js";
import { h } from "../../lib/dom.js";
import { refresh } from "../../lib/router.js";
import { loadViewer, viewer } from "../../lib/viewer.js";
import { settingsPage } from "./frame.js";

const password = (name, label, autocomplete, hint) => ({
  name,
  label,
  type: "password",
  required: true,
  autocomplete,
  hint,
});

export default async function account() {
  await loadViewer();
  const fields = [
    viewer.needsCurrentPassword && password("password", "Current password", "current-password"),
    password("newPassword", "New password", "new-password", "10 characters or more."),
  ];

  async function save(values) {
    await post("/auth/password", values);
    toast("Saved. Your other browsers are signed out.");
    await loadViewer();
    await refresh();
  }

  const signOut = () => post("/auth/sign-out").then(() => location.assign("/"));
  return settingsPage(
    null,
    h(
      "div.sections",
      section(
        { title: viewer.name, actions: button("Sign out", signOut) },
        facts([
          ["Email", viewer.email],
          ["Role", viewer.role.name],
        ]),
      ),
      section(
        viewer.hasPassword
          ? { title: "Change your password" }
          : {
              title: "Choose a password",
              hint: "Your link worked only once, so you need one to sign in again.",
            },
        form({ fields, submit: "Save password", save }),
      ),
    ),
  );
}
