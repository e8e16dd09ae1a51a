// Seam's fake server on loopback, with /_test/ routes that play the part of the devices.
// Usage: node run_seam.cjs INSTALLATION PORT
const http = require("node:http");
const { createRequire } = require("node:module");
const { json } = require("node:stream/consumers");

const [installation, port] = process.argv.slice(2);
const { createFake } = createRequire(`${installation}/`)("@seamapi/fake-seam-connect");

// The fake takes no host, and would listen on every interface.
const listen = http.Server.prototype.listen;
http.Server.prototype.listen = function (port, listening) {
  return listen.call(this, port, "127.0.0.1", listening);
};

async function main() {
  const fake = await createFake();
  await fake.seed();
  const seeded = await fake.toJSON();
  const { database } = fake;
  let held = {};
  let throttled = [];

  // The fake never moves a code on from "setting", as a lock would, and its devices never fail.
  function playDevices() {
    const now = new Date();
    for (const { access_code_id, type, starts_at, ends_at } of database.access_codes) {
      const due = type === "ongoing" || (new Date(starts_at) <= now && now < new Date(ends_at));
      database.updateAccessCode({ access_code_id, status: due ? "set" : "unset", ...held.codes });
    }
    for (const { action_attempt_id } of held.attempts ? database.action_attempts : []) {
      database.updateActionAttempt({ action_attempt_id, ...held.attempts });
    }
    if (held.device) database.updateDevice(held.device);
  }

  const controls = {
    reset: () => {
      held = {};
      throttled = [];
      return fake.loadJSON({ ...seeded, simulatedWorkspaceOutages: {} });
    },
    hold: (fields) => (held = fields),
    throttle: (routes) => (throttled = routes),
    table: (name) => database[name],
    update_device: (fields) => database.updateDevice(fields),
    update_code: (fields) => database.updateAccessCode(fields),
    add_events: (events) => events.map((event) => database.addEvent(event)),
    outage: ({ workspace_id, routes }) => database.simulateWorkspaceOutage(workspace_id, { routes }),
  };

  const { server } = await fake.startServer({ port: Number(port) });
  const [serveFake] = server.listeners("request");
  server.removeAllListeners("request").on("request", async (request, response) => {
    playDevices();
    if (throttled.includes(request.url)) return response.writeHead(429).end();
    const [, control] = request.url.split("/_test/");
    if (!control) return serveFake(request, response);
    const result = await controls[control](await json(request));
    response.setHeader("content-type", "application/json").end(JSON.stringify(result ?? null));
  });
  console.log(`ready ${process.pid}`);
}

main();
