// Runs graphql-http's audit against the address and with the key given, and prints its results.
const { auditServer } = require("graphql-http");

const [url, key] = process.argv.slice(2);
const fetchFn = (address, options = {}) =>
  fetch(address, { ...options, headers: { ...options.headers, authorization: `Bearer ${key}` } });

auditServer({ url, fetchFn }).then((results) =>
  console.log(JSON.stringify(results.map(({ name, status, reason }) => ({ name, status, reason })))),
);
