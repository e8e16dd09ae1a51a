// MCP servers, the tools that they offer, and the review of a tool that has changed.

import { badge } from "../../components/badge.js";
import { button } from "../../components/button.js";
import { dialog, formDialog } from "../../components/dialog.js";
import { difference } from "../../components/difference.js";
import { dangerButton, mutationButton, mutationDialog } from "../../components/editing.js";
import { empty, notice, section } from "../../components/layout.js";
import { table, titled } from "../../components/table.js";
import { mutate, query } from "../../lib/api.js";
import { h } from "../../lib/dom.js";
import { refresh } from "../../lib/router.js";
import { may } from "../../lib/viewer.js";
import { connectorsPage } from "./frame.js";
import { CONTACT, healthPanel } from "./health.js";

const DEFINITION = "{ name description inputSchema readOnly fingerprint }";
const SERVERS = `{ page: mcpServers(first: 250) { nodes { id name host headerNames ${CONTACT}
  tools { id name needsReview problem offered ${DEFINITION} reviewed ${DEFINITION} } } } }`;
const credentials = (header = "Authorization") => [
  { name: "header", label: "Header", value: header, required: true },
  {
    name: "value",
    label: "Its value",
    type: "password",
    hint: "Often the word Bearer, a space and a token. Leave it empty if the server needs none.",
  },
];
const headersOf = ({ header, value }) => (value ? [{ name: header, value }] : []);

export default async function mcpServers() {
  const { page } = await query(SERVERS);
  const nothing = empty({
    symbol: "plug",
    title: "No MCP servers yet",
    text: "Add one, and its tools appear beside Nightdesk's own, off until you turn them on.",
  });
  return connectorsPage(
    may("modify_connectors") && button("Add MCP server", add, { kind: "primary", symbol: "plus" }),
    page.nodes.length ? page.nodes.map(shown) : nothing,
  );
}

function add() {
  formDialog({
    title: "Add MCP server",
    submit: "Add",
    fields: [
      { name: "name", required: true, hint: "Its tools' names start with this." },
      { name: "url", label: "Address", type: "url", required: true },
      ...credentials(),
    ],
    async save({ name, url, ...given }) {
      await mutate("addMcpServer", { name, url, headers: headersOf(given) });
      await refresh();
    },
  });
}

function shown(server) {
  const columns = [
    ["Tool", ({ name, offered }) => titled(offered.name, name)],
    ["Status", standing],
  ];
  return section(
    {
      title: server.name,
      hint: "Turn its tools on for each agent, on that agent's Tools tab.",
      actions: may("modify_connectors") && controls(server),
    },
    healthPanel(server, ["Host", server.host]),
    table(server.tools, { columns, open }),
  );
}

function standing({ problem, needsReview }) {
  if (problem) return badge("Unusable", "bad");
  return needsReview ? badge("Changed: review it", "warn") : badge("Available", "good");
}

function controls({ id, name, headerNames }) {
  const input = { serverId: id };
  const changeCredentials = () =>
    formDialog({
      title: `Credentials for ${name}`,
      intro: "This replaces all its headers.",
      fields: credentials(headerNames[0]),
      async save(given) {
        await mutate("setMcpServerHeaders", { ...input, headers: headersOf(given) });
        await refresh();
      },
    });
  return [
    mutationButton("Refresh", "refreshMcpServer", input),
    button("Credentials", changeCredentials),
    dangerButton("Remove", {
      title: `Remove ${name}?`,
      intro: "Every agent loses its tools.",
      mutation: "removeMcpServer",
      input,
    }),
  ];
}

function open({ id, offered, reviewed, needsReview, problem }) {
  const before = reviewed ?? offered;
  const schema = ({ inputSchema }) => JSON.stringify(inputSchema, null, 2);
  const claim = ({ readOnly }) => `Its server says that it ${readOnly ? "only reads" : "may act"}.`;
  const definition = h(
    "div.stack",
    problem && notice("bad", problem),
    needsReview && notice("warn", "It changed, so it was turned off for every agent."),
    difference(before.description, offered.description),
    difference(claim(before), claim(offered)),
    h("h3", "Arguments"),
    difference(schema(before), schema(offered)),
  );
  if (!needsReview || !may("modify_connectors", "use_mcp_tools")) {
    return dialog(offered.name, definition);
  }
  mutationDialog({
    title: offered.name,
    intro: definition,
    submit: "Accept the change",
    mutation: "acceptMcpTool",
    input: { toolId: id, fingerprint: offered.fingerprint },
  });
}
