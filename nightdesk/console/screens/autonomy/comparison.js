// A replay's sessions beside those that they replay, filled in as they finish.

import { actionTitle, approvalBadge } from "../../components/action.js";
import { badge, status } from "../../components/badge.js";
import { button, linkButton } from "../../components/button.js";
import { difference } from "../../components/difference.js";
import { mutationDialog } from "../../components/editing.js";
import { disclosure, figures, meta, notice, section } from "../../components/layout.js";
import { time } from "../../components/time.js";
import { toast } from "../../components/toast.js";
import { value } from "../../components/values.js";
import { lookUp, mutate } from "../../lib/api.js";
import { fill, h } from "../../lib/dom.js";
import { every, paced } from "../../lib/pace.js";
import { navigate } from "../../lib/router.js";
import { compact, count, dollars, fieldName, words } from "../../lib/words.js";
import { mayEdit } from "../agents/frame.js";

const CALL = `id toolName approvalStatus decisionReason error property { timezone }
  arguments preview { summary }`;
const RUN = "id totalTokens estimatedCost";
const OUTCOME = `outcome { status sessionCount finishedCount newCallCount
  approved { total same changed } rejected { total same changed }
  original { tokens estimatedCost } replayed { tokens estimatedCost }
  sessions { status original { ${RUN} createdAt property { name timezone } } replayed { ${RUN} error }
    calls { difference original { ${CALL} } replayed { ${CALL} } } } }`;
const DRAFT = "draft { instructions }";
const TONES = { CHANGED: "warn", DROPPED: "bad", NEW: "busy" };

export async function comparison(agent, id, signal) {
  let { draft, outcome } = await lookUp("replay", id, `${DRAFT} ${OUTCOME}`);
  const [controls, progress, pairs] = [h("div.row"), h("div.stack"), h("div.stack")];
  const reload = paced(async () => {
    ({ outcome } = await lookUp("replay", id, OUTCOME));
    draw();
  });
  const cancel = button("Cancel", () => mutate("cancelReplay", { replayId: id }).then(reload));
  const adopt = button("Use this draft", () => confirmAdoption(agent, id), { kind: "primary" });

  function draw() {
    cancel.hidden = outcome.status !== "RUNNING";
    adopt.hidden = !cancel.hidden;
    const done = outcome.sessions.filter((each) => each.status === "PROCESSED");
    const differs = ({ calls }) => calls.some((call) => call.difference !== "SAME");
    const [different, same] = [done.filter(differs), done.filter((each) => !differs(each))];
    fill(progress, totals(outcome));
    fill(
      pairs,
      skippedNotice(outcome.sessions.filter((each) => each.status === "SKIPPED")),
      done.length > 0 && !different.length && h("p.muted", "No session has come out differently."),
      different.map(pair),
      same.length > 0 &&
        disclosure(
          `${count(same.length, "session")} with the same calls`,
          h("div.stack", same.map(pair)),
        ),
    );
  }

  fill(controls, linkButton("New draft", location.pathname), mayEdit(agent) && [cancel, adopt]);
  draw();
  every(700, signal, () => outcome.finishedCount < outcome.sessionCount && reload());
  return [
    section({ title: "Replay", actions: controls }, progress),
    draft.instructions !== agent.instructions &&
      section({ title: "The draft" }, difference(agent.instructions, draft.instructions)),
    section({ title: "What would be different" }, pairs),
  ];
}

function skippedNotice(skipped) {
  const error = skipped.find(({ replayed }) => replayed?.error)?.replayed.error;
  const text = `${count(skipped.length, "session was", "sessions were")} not replayed. `;
  return skipped.length > 0 && notice("warn", text, error);
}

function totals({ status: state, sessionCount, finishedCount, original, replayed, ...calls }) {
  const again = ({ total, same, changed }) => [
    `${same} of ${total}`,
    changed > 0 && h("span.detail", `and ${changed} altered`),
  ];
  return [
    h(
      "p.row",
      { role: "status" },
      status(state),
      `${finishedCount} of ${count(sessionCount, "session")}`,
    ),
    h(
      "div.panel",
      figures([
        ["Approved, same again", again(calls.approved)],
        ["Rejected, same again", again(calls.rejected)],
        ["New calls", calls.newCallCount],
        ["Tokens", `${compact(original.tokens)} → ${compact(replayed.tokens)}`],
        [
          "Cost",
          [original, replayed].some((each) => each.estimatedCost == null)
            ? "–"
            : `${dollars(original.estimatedCost)} → ${dollars(replayed.estimatedCost)}`,
        ],
      ]),
    ),
  ];
}

function pair({ original, replayed, calls }) {
  const heading = (label, run) =>
    h(
      "th",
      { scope: "col" },
      meta(
        run ? h("a", { href: `/sessions/${run.id}` }, label) : label,
        run && `${compact(run.totalTokens)} tokens`,
        run?.estimatedCost != null && dollars(run.estimatedCost),
      ),
    );
  const row = ({ difference: kind, original: then, replayed: now }) =>
    h(
      "tr",
      h("td", side(then, now), then && h("p.row", approvalBadge(then), meta(then.decisionReason))),
      h("td", side(now, then), h("p.row", badge(words(kind), TONES[kind]))),
    );
  const place = original?.property;
  return h(
    "article.panel.stack.tight",
    h(
      "p.row",
      h("span.title", place?.name ?? "Session"),
      meta(time(original?.createdAt, place?.timezone)),
    ),
    h(
      "table.side-by-side",
      h("thead", h("tr", heading("Then", original), heading("Under the draft", replayed))),
      h("tbody", calls.map(row)),
    ),
  );
}

/** The arguments that tell two calls apart show too, unless the title gives them. */
function side(action, other) {
  if (!action) return h("p.muted", "No such call");
  const title = actionTitle(action);
  const differs = ([name, own]) =>
    other &&
    JSON.stringify(other.arguments?.[name]) !== JSON.stringify(own) &&
    !title.includes(own);
  const values = Object.entries(action.arguments ?? {})
    .filter(differs)
    .map(([name, own]) => [`${fieldName(name)}: `, value(own, action.property?.timezone, name)]);
  return [
    h("p", title),
    values.length > 0 && h("p", meta(...values)),
    action.error && h("p.muted", action.error),
  ];
}

function confirmAdoption(agent, replayId) {
  mutationDialog({
    title: "Use this draft?",
    intro: "Its instructions, skills and model apply from the agent's next session.",
    submit: "Use it",
    mutation: "adoptReplayDraft",
    input: { replayId },
    async then() {
      await navigate(`/agents/${agent.id}/versions`);
      toast("The draft is live.");
    },
  });
}
