import { button } from "../components/button.js";
import { form } from "../components/form.js";
import { notice } from "../components/layout.js";
import { post } from "../lib/api.js";
import { fill, h } from "../lib/dom.js";

const FIELDS = [
  { name: "email", type: "email", required: true, autocomplete: "username", autofocus: true },
  { name: "password", type: "password", required: true, autocomplete: "current-password" },
];

/** Stands in for whatever address was asked for, which opens once the person has signed in. */
export default function signIn(problem) {
  const body = h(
    "div.stack",
    problem && notice("warn", problem),
    form({ fields: FIELDS, submit: "Sign in", save: attempt }),
    h("p.hint", "Forgot your password? An owner or a manager can make you a new sign-in link."),
  );

  async function attempt(credentials) {
    const { organizations } = await post("/auth/sign-in", credentials);
    if (!organizations) return location.reload();
    const choice = ([organizationId, name]) =>
      button(name, () => attempt({ ...credentials, organizationId }));
    fill(body, h("p", "Which organization?"), Object.entries(organizations).map(choice));
  }

  document.title = "Sign in · Nightdesk";
  const logo = h("img", { src: "/console/icon.svg", alt: "" });
  return h("main.sign-in", logo, h("h1", "Sign in to Nightdesk"), body);
}
