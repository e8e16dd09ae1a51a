// Makes a replay's draft the agent's configuration.

import { formDialog } from "../../components/dialog.js";
import { toast } from "../../components/toast.js";
import { ApiError, lookUp, mutate } from "../../lib/api.js";
import { navigate } from "../../lib/router.js";

export function confirmAdoption(agent, draft) {
  formDialog({
    title: "Use this draft?",
    intro: "Its instructions, skills and model apply from the agent's next session.",
    submit: "Use it",
    async save() {
      await adopt(agent.id, draft);
      await navigate(`/agents/${agent.id}/versions`);
      toast("The draft is live.");
    },
  });
}

/** No one mutation sets skills with instructions, so skills go only if they differ. */
async function adopt(agentId, { instructions, model, skills }) {
  const skillIds = skills.map(({ skill }) => skill.id);
  const present = (await lookUp("agent", agentId, "skills { id }")).skills.map(({ id }) => id);
  const hasOtherSkills = skillIds.toSorted().join() !== present.sort().join();
  if (hasOtherSkills) await mutate("setAgentSkills", { agentId, skillIds });
  try {
    await mutate("updateAgent", { agentId, instructions, model });
  } catch (error) {
    if (!hasOtherSkills) throw error;
    throw new ApiError(
      `The draft's skills are live, but its instructions and model may not be. ${error.message} ` +
        "Press “Use it” to finish, or restore the earlier version under Versions.",
      { code: error.code },
    );
  }
}
