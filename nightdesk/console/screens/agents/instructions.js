import { linkButton } from "../../components/button.js";
import { form } from "../../components/form.js";
import { section } from "../../components/layout.js";
import { ApiError } from "../../lib/api.js";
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
      save: savingOverWhatWasRead(agent),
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

/** A colleague's newer text is replaced only by a second press. */
function savingOverWhatWasRead(agent) {
  const save = saving(agent, "updateAgent", { whole: true });
  if (!save) return undefined;
  let read = agent.instructions;
  return async ({ instructions }) => {
    const now = await loadAgent(agent.id, "instructions version { number }");
    if (now.instructions !== read) {
      read = now.instructions;
      throw new ApiError(
        "Someone else has changed these instructions, as Versions shows. Save again to replace theirs.",
        { code: "CONFLICT" },
      );
    }
    await save({ instructions, expectedVersion: now.version.number });
    read = instructions.trim();
  };
}
