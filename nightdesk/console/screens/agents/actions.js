import { actionList } from "../actions.js";
import { agentPage, loadAgent } from "./frame.js";

export default async function actions({ params: { id }, signal }) {
  const [agent, list] = await Promise.all([loadAgent(id), actionList(signal, id)]);
  return agentPage(agent, list.element);
}
