// Each tool's mode, grouped by area. A change is saved at once.

import { badge } from "../../components/badge.js";
import { button } from "../../components/button.js";
import { formDialog } from "../../components/dialog.js";
import { section } from "../../components/layout.js";
import { toast, toastError } from "../../components/toast.js";
import { mutate } from "../../lib/api.js";
import { h } from "../../lib/dom.js";
import { cautiousMode, loadTools } from "../../lib/tools.js";
import { words } from "../../lib/words.js";
import { agentPage, loadAgent, mayEdit } from "./frame.js";

const MODES = { DISABLED: "Off", ASK: "Ask", AUTO: "Auto" };
const SETTINGS = "tools { name mode deadlineMinutes }";
const AREA_NAMES = { codes: "Door codes", members: "Team", use_mcp_tools: "MCP servers" };

export default async function tools({ params }) {
  const [agent, all] = await Promise.all([loadAgent(params.id, SETTINGS), loadTools()]);
  const rows = all.map((tool) => ({ tool, ...toolRow(tool, agent, change) }));
  let last = Promise.resolve();

  /** One at a time, so that quick presses reach the server in the order they were made. */
  function change(tools) {
    const send = async () => {
      try {
        Object.assign(agent, await mutate("setToolModes", { agentId: agent.id, tools }, SETTINGS));
        toast("Saved.");
      } finally {
        for (const row of rows) row.show();
      }
    };
    return (last = last.then(send, send));
  }

  function area([name, members]) {
    members.sort((a, b) => b.tool.kind.localeCompare(a.tool.kind));
    const setAll = (modeOf) => () =>
      change(members.map(({ tool, setting }) => ({ ...setting(), mode: modeOf(tool) })));
    const actions = mayEdit(agent) && [
      button("Read, and ask to change", setAll(cautiousMode), { kind: "quiet" }),
      button(
        "All off",
        setAll(() => "DISABLED"),
        { kind: "quiet" },
      ),
    ];
    return section(
      { title: name, actions },
      h(
        "ul.settings",
        members.map(({ element }) => element),
      ),
    );
  }

  const areas = Object.entries(Object.groupBy(rows, ({ tool }) => areaOf(tool)));
  return agentPage(
    agent,
    h(
      "p.muted",
      "On Auto the agent acts at once. On Ask it proposes, and a person decides in the inbox.",
    ),
    areas.sort(([a], [b]) => a.localeCompare(b)).map(area),
  );
}

function areaOf({ permission }) {
  const area = permission?.replace(/^(view|modify)_/, "") ?? "general";
  return AREA_NAMES[area] ?? words(area);
}

function toolRow({ name, kind, description }, agent, change) {
  const setting = () =>
    agent.tools.find((each) => each.name === name) ?? { name, mode: "DISABLED" };
  const onchange = ({ target }) => change([{ ...setting(), mode: target.value }]).catch(toastError);
  const disabled = !mayEdit(agent);
  const radios = Object.keys(MODES).map((value) =>
    h("input", { type: "radio", name, value, disabled, onchange }),
  );
  const deadline = button("", editDeadline, { kind: "quiet", disabled });

  function editDeadline() {
    const hint =
      "A proposal expires if nobody decides it in this time. Leave it empty to wait for ever.";
    formDialog({
      title: `Deadline: ${words(name)}`,
      fields: [
        { name: "deadlineMinutes", label: "Minutes", type: "number", min: 1, step: 1, hint },
      ],
      values: setting(),
      save: (values) => change([{ ...setting(), ...values }]),
    });
  }

  function show() {
    const { mode, deadlineMinutes } = setting();
    for (const radio of radios) radio.checked = radio.value === mode;
    deadline.hidden = mode !== "ASK";
    deadline.textContent = deadlineMinutes ? `Expires in ${deadlineMinutes} min` : "No deadline";
  }

  show();
  const element = h(
    "li",
    h(
      "div",
      h("p.row", h("span.title", words(name)), kind === "MUTATION" && badge("Changes")),
      h("p.detail", description.split(/(?<=\.) /)[0]),
    ),
    h(
      "div.modes",
      deadline,
      h(
        "div.segments",
        { role: "radiogroup", "aria-label": words(name) },
        radios.map((radio) => h("label", radio, MODES[radio.value])),
      ),
    ),
  );
  return { element, setting, show };
}
