// The approval inbox, live in a terminal. After a lost connection it resumes where it was.
//
//   npm install
//   KEY=nd_... npx tsx dashboard.ts http://127.0.0.1:8000/graphql

import { ApolloClient, gql, InMemoryCache, type TypedDocumentNode } from "@apollo/client";
import { CombinedGraphQLErrors } from "@apollo/client/errors";
import { GraphQLWsLink } from "@apollo/client/link/subscriptions";
import { createClient } from "graphql-ws";
import WebSocket from "ws";

type Action = { id: string; approvalStatus: string; preview: { summary: string } | null };
type Update = { kind: string; cursor: string | null; action: Action | null };

const INBOX: TypedDocumentNode<{ pendingActions: Update }, { after: string | null }> = gql`
  subscription Inbox($after: String) {
    pendingActions(after: $after) {
      kind
      cursor
      action { id approvalStatus preview { summary } }
    }
  }
`;

Object.assign(globalThis, { WebSocket }); // Apollo needs the global, which Node.js 20 lacks.

const socket = createClient({
  url: process.argv[2].replace(/^http/, "ws"),
  connectionParams: { authorization: `Bearer ${process.env.KEY}` },
  retryAttempts: 0, // Its own retries would send the first cursor again, not the latest.
});
const client = new ApolloClient({ link: new GraphQLWsLink(socket), cache: new InMemoryCache() });

const pending = new Map<string, string>();
let cursor: string | null = null;

function show({ kind, action, cursor: next }: Update) {
  cursor = next ?? cursor;
  if (kind === "RESET") pending.clear();
  if (action?.approvalStatus === "PENDING") pending.set(action.id, action.preview?.summary ?? "");
  else if (action) pending.delete(action.id);
  console.log(`${kind}: ${pending.size} waiting ${JSON.stringify([...pending.values()])}`);
}

function stop(reason: string) {
  console.error(reason);
  process.exit(1);
}

function follow() {
  client.subscribe({ query: INBOX, variables: { after: cursor }, fetchPolicy: "no-cache" }).subscribe({
    next({ data, error }) {
      if (data) show(data.pendingActions);
      if (!CombinedGraphQLErrors.is(error)) return;
      const code = error.errors[0].extensions?.code;
      if (code === "CURSOR_EXPIRED") cursor = null;
      else if (code !== "UNAVAILABLE") stop(error.message);
    },
    complete: () => setTimeout(follow, 1000), // Apollo completes a subscription after any error.
  });
}

socket.on("closed", (event) => {
  if ((event as { code: number }).code === 4403) stop("The key was refused.");
});
follow();
