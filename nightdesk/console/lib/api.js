// Queries and mutations. The sign-in cookie goes with each by itself.

const ALIASES_PER_REQUEST = 50;
const UNREACHABLE = "Nightdesk cannot be reached. Check your connection and try again.";

/** The mutations whose input type is not their name plus "Input". */
const INPUT_TYPES = {
  assignStream: "StreamInput",
  unassignStream: "StreamInput",
  deleteWebhookEndpoint: "WebhookEndpointInput",
  testWebhookEndpoint: "WebhookEndpointInput",
  sendSandboxEvent: "SandboxEventInput",
  startReplay: "ReplayInput",
};

/** A failure that a person can be told about. Any other error is a fault of the console. */
export class ApiError extends Error {
  constructor(message, { code, field } = {}) {
    super(message);
    this.code = code;
    this.field = field;
  }
}

/** Posts JSON to one of the /auth addresses. */
export async function post(path, body = {}) {
  const answer = await send(path, body);
  if (answer.errors) throw new ApiError(answer.errors[0].message, answer.errors[0].extensions);
  return answer;
}

export async function query(text, variables) {
  return dataOf(await send("/graphql", { query: text, variables }));
}

/** One record, or an error that says that it is missing. */
export async function lookUp(field, id, selection) {
  const { found } = await query(`query($id: ID!) { found: ${field}(id: $id) { ${selection} } }`, {
    id,
  });
  if (found) return found;
  throw new ApiError("It has been removed, or the address is wrong.", { code: "NOT_FOUND" });
}

/** One page of a connection such as `tasks`, whose filter type is `type` + "Filter". */
export async function fetchPage({ field, type, selection, filter, first = 50, after }) {
  const { page } = await query(
    `query($filter: ${type}Filter, $first: Int, $after: String) {
      page: ${field}(filter: $filter, first: $first, after: $after) {
        nodes { ${selection} } pageInfo { hasNextPage endCursor } } }`,
    { filter, first, after },
  );
  return page;
}

/** Every row of a connection. */
export async function fetchAll(source) {
  const rows = [];
  for (let after, more = true; more;) {
    const { nodes, pageInfo } = await fetchPage({ ...source, first: 250, after });
    rows.push(...nodes);
    ({ hasNextPage: more, endCursor: after } = pageInfo);
  }
  return rows;
}

export async function mutate(name, input, selection = "__typename") {
  const [result] = await mutateEach(name, [input], selection);
  if (result instanceof ApiError) throw result;
  return result;
}

/** Runs a mutation for each input, and gives each one's result or its ApiError. */
export function mutateEach(name, inputs, selection) {
  const type = INPUT_TYPES[name] ?? `${name[0].toUpperCase()}${name.slice(1)}Input`;
  const field = (variable) => `${name}(input: ${variable}) { ${selection} }`;
  return aliased("mutation", `${type}!`, field, inputs);
}

/** Looks up many records, and gives each one, null or an ApiError. */
export function lookUpEach(name, ids, selection) {
  return aliased("query", "ID!", (variable) => `${name}(id: ${variable}) { ${selection} }`, ids);
}

async function aliased(operation, type, field, values) {
  const results = [];
  for (let start = 0; start < values.length; start += ALIASES_PER_REQUEST) {
    const chunk = values.slice(start, start + ALIASES_PER_REQUEST);
    const names = chunk.map((_, index) => `v${index}`);
    const parameters = names.map((name) => `$${name}: ${type}`);
    const fields = names.map((name) => `${name}: ${field(`$${name}`)}`);
    const { data, errors = [] } = await send("/graphql", {
      query: `${operation}(${parameters}) { ${fields} }`,
      variables: Object.fromEntries(names.map((name, index) => [name, chunk[index]])),
    }).catch(({ message, code }) => ({ errors: [{ message, extensions: { code } }] }));
    for (const name of names) {
      const error = errors.find(({ path }) => !path || path[0] === name);
      results.push(data?.[name] ?? (error ? failure(error) : null));
    }
  }
  return results;
}

/** A field that the viewer's role may not see comes as null, and the rest of the answer stands. */
export function dataOf({ data, errors = [] }) {
  const isWithheld = ({ path, extensions }) =>
    extensions?.code === "FORBIDDEN" && data?.[path?.[0]];
  const error = errors.find((each) => !isWithheld(each));
  if (error) throw failure(error);
  return data;
}

function failure({ message, extensions }) {
  if (extensions?.code === "UNAUTHENTICATED") dispatchEvent(new Event("signed-out"));
  return new ApiError(message, extensions);
}

async function send(path, body) {
  try {
    const headers = { "Content-Type": "application/json" };
    const response = await fetch(path, { method: "POST", headers, body: JSON.stringify(body) });
    return await response.json();
  } catch {
    throw new ApiError(UNREACHABLE, { code: "UNAVAILABLE" });
  }
}
