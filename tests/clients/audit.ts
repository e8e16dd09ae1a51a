// Prints the result of each audit of GraphQL over HTTP, as JSON.
import { auditServer } from "graphql-http";

const fetchFn = (url: string, init: RequestInit = {}) =>
  fetch(url, { ...init, headers: { ...init.headers, authorization: `Bearer ${process.env.KEY}` } });

const results = await auditServer({ url: process.argv[2], fetchFn });
const reason = (each: object) => ("reason" in each ? each.reason : null);
console.log(JSON.stringify(results.map((each) => [each.name, each.status, reason(each)])));
