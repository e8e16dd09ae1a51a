import { actionList } from "../actions.js";
import { agentPage, loadAgent } from "./frame.js";

export default async function actions({ params: { id } }) {
  const [agent, list] = await Promise.all([loadAgent(id), actionList(id)]);
  return agentPage(agent, list.element);
}
