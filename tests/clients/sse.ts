// Follows one session to its end with graphql-sse, and prints each message as JSON.
import { createClient } from "graphql-sse";

const client = createClient({
  url: process.argv[2],
  headers: { authorization: `Bearer ${process.env.KEY}` },
  retryAttempts: 0,
});
const query = "subscription($id: ID) { sessionProgress(sessionId: $id) { kind text } }";
for await (const { data } of client.iterate({ query, variables: { id: process.argv[3] } })) {
  console.log(JSON.stringify(data?.sessionProgress));
}
