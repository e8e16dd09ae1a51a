import { barChart, meter } from "../../components/chart.js";
import { followed } from "../../components/following.js";
import { facts, figures, meta, notice, section } from "../../components/layout.js";
import { time } from "../../components/time.js";
import { query } from "../../lib/api.js";
import { h } from "../../lib/dom.js";
import { day, duration } from "../../lib/time.js";
import { compact, count, dollars, eventName, modelName, percent } from "../../lib/words.js";
import { agentPage, loadAgent } from "./frame.js";

const USAGE =
  "tokens tokenLimit sessionCount eventCount actionCount estimatedCost cacheHitRate resetsAt";
const SELECTION = `model eventTypes tools { mode } dailyUsage { ${USAGE} } monthlyUsage { ${USAGE} }
  health { problems { kind message } waitingEvents oldestWaitingSeconds }`;
const DAYS = "query($id: ID!) { usageByDay(agentId: $id, days: 30) { day tokens estimatedCost } }";
const REMEDIES = {
  OVER_BUDGET: ["Change the budget", "settings"],
  NO_STREAMS: ["Choose streams", "streams"],
};

export default function overview({ params: { id }, signal }) {
  let days, countedTokens;
  async function read() {
    const agent = await loadAgent(id, SELECTION);
    if (agent.dailyUsage.tokens !== countedTokens) {
      days = agent.deletedAt ? [] : (await query(DAYS, { id })).usageByDay;
      days.sort((a, b) => a.day.localeCompare(b.day));
      countedTokens = agent.dailyUsage.tokens;
    }
    return { agent, days };
  }
  return followed(signal, read, draw);
}

function draw({ agent, days }) {
  const chart = (title, name, format, limit) => {
    const points = days.map((each) => ({ label: day(each.day), value: Number(each[name]) }));
    return h(
      "div.panel.stack.tight.plot",
      h("h2", title),
      barChart({ title, points, format, limit }),
    );
  };
  const inMode = (mode) => agent.tools.filter((tool) => tool.mode === mode).length;
  return agentPage(
    agent,
    !agent.deletedAt && health(agent),
    h(
      "div.grid.pairs",
      usage("Today", agent.dailyUsage),
      usage("This month", agent.monthlyUsage),
      days.some((each) => each.tokens) &&
        chart("Tokens a day", "tokens", compact, agent.dailyUsage.tokenLimit),
      days.some((each) => each.estimatedCost > 0) &&
        chart("Estimated cost a day", "estimatedCost", dollars),
    ),
    section(
      { title: "Setup" },
      facts([
        ["Model", modelName(agent.model)],
        ["Wakes for", agent.eventTypes.map(eventName).join(", ") || "Nothing yet"],
        ["Tools", `${inMode("AUTO")} on Auto, ${inMode("ASK")} on Ask`],
      ]),
    ),
  );
}

function health({ id, health: { problems, waitingEvents, oldestWaitingSeconds } }) {
  const problem = ({ kind, message }) => {
    const [label, tab] = REMEDIES[kind] ?? [];
    return notice("warn", message, " ", tab && h("a", { href: `/agents/${id}/${tab}` }, label));
  };
  const waiting = [
    h(
      "a",
      { href: `/events?agent=${id}&status=PENDING` },
      count(waitingEvents, "event waits", "events wait"),
    ),
    oldestWaitingSeconds >= 1 && `, the oldest for ${duration(oldestWaitingSeconds * 1000)}`,
    ".",
  ];
  return h(
    "div.stack.tight",
    problems.length ? problems.map(problem) : notice("good", "Healthy. Nothing holds it up."),
    waitingEvents > 0 && notice("plain", waiting),
  );
}

function usage(title, used) {
  return h(
    "div.panel.stack",
    h(
      "div.stack.tight",
      h("div.row.spread", h("h2", title), meta(["Resets ", time(used.resetsAt)])),
      meter(`Tokens: ${title}`, used.tokens, used.tokenLimit),
      meta(
        `${compact(used.tokens)} of ${compact(used.tokenLimit)} tokens`,
        used.cacheHitRate != null && `${percent(used.cacheHitRate)} from the cache`,
      ),
    ),
    figures([
      ["Sessions", compact(used.sessionCount)],
      ["Events", compact(used.eventCount)],
      ["Actions", compact(used.actionCount)],
      ["Cost", dollars(used.tokens ? used.estimatedCost : 0)],
    ]),
  );
}
