import { sessionList } from "../sessions/list.js";
import { agentPage, loadAgent } from "./frame.js";

export default async function sessions({ params: { id }, signal }) {
  const [agent, list] = await Promise.all([loadAgent(id), sessionList(signal, id)]);
  return agentPage(agent, list.element);
}
