import { linkButton } from "../../components/button.js";
import { form } from "../../components/form.js";
import { section } from "../../components/layout.js";
import { agentPage, loadAgent, saving } from "./frame.js";

export default async function instructions({ params }) {
  const agent = await loadAgent(params.id, "instructions skills { id }");
  const text = {
    name: "instructions",
    type: "textarea",
    rows: 12,
    required: true,
    hint: "Its job, in plain words. A change applies from its next session.",
  };
  const skills = { name: "skillIds", label: "Given to this agent", type: "records", kind: "Skill" };
  return agentPage(
    agent,
    form({
      fields: [text],
      values: agent,
      submit: "Save instructions",
      save: saving(agent, "updateAgent"),
    }),
    section(
      {
        title: "Skills",
        hint: "Know-how that is written once and shared between agents.",
        actions: linkButton("All skills", "/skills"),
      },
      form({
        fields: [{ ...skills, value: agent.skills.map(({ id }) => id) }],
        submit: "Save skills",
        kind: "plain",
        save: saving(agent, "setAgentSkills", { whole: true }),
      }),
    ),
  );
}
