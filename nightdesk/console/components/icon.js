import { svg } from "../lib/dom.js";

const PATHS = {
  inbox: "M3 13l3-8h12l3 8v6H3zM3 13h5l1.5 3h5l1.5-3h5",
  agent: "M12 3l2.2 6.8L21 12l-6.8 2.2L12 21l-2.2-6.8L3 12l6.8-2.2z",
  session: "M3 12h4l3-7 4 14 3-7h4",
  log: "M9 6h11M9 12h11M9 18h11M4.5 6h.01M4.5 12h.01M4.5 18h.01",
  event: "M13 3L5 13.5h6L10.5 21 19 10.5h-6z",
  memory: "M6.5 4h11v16.5L12 16.5l-5.5 4z",
  skill: "M12 6.5C10 5 7 4.5 4 5v13c3-.5 6 0 8 1.5 2-1.5 5-2 8-1.5V5c-3-.5-6 0-8 1.5v13",
  sandbox: "M9 3.5h6M10 3.5v6L4.5 20h15L14 9.5v-6M7 15h10",
  property: "M4 10.5L12 4l8 6.5V20h-5.5v-6h-5v6H4z",
  calendar: "M4 6h16v14H4zM4 10.5h16M8 3.5V7M16 3.5V7",
  task: "M4.5 4.5h15v15h-15zM8.5 12l2.5 2.5 4.5-5",
  lock: "M5.5 11h13v9h-13zM8.5 11V7.5a3.5 3.5 0 0 1 7 0V11",
  key: "M11.5 12.5a4.5 4.5 0 1 1-6.4 6.4 4.5 4.5 0 0 1 6.4-6.4L20 4M16.5 7.5l3 3",
  person: "M12 4a4 4 0 1 1 0 8 4 4 0 0 1 0-8M4.5 20.5c1-6 14-6 15 0",
  settings: "M4 7h9M17 7h3M15 4.5v5M4 17h3M11 17h9M9 14.5v5",
  plug: "M9 3v5M15 3v5M6.5 8h11v4a5.5 5.5 0 0 1-11 0zM12 17.5V21",
  climate: "M10 14V5a2 2 0 0 1 4 0v9a4 4 0 1 1-4 0",
  message: "M4 5h16v11.5h-9L7 20v-3.5H4z",
  shield: "M12 3.5L19.5 6c0 7-2 12-7.5 14.5C6.5 18 4.5 13 4.5 6z",
  menu: "M4 7h16M4 12h16M4 17h16",
  check: "M5 12.5l4.5 4.5L19 7.5",
  close: "M6 6l12 12M18 6L6 18",
  plus: "M12 5v14M5 12h14",
  back: "M14.5 5.5L8 12l6.5 6.5",
  down: "M12 5v14M6 13l6 6 6-6",
  warning: "M12 4l9 16H3zM12 10v4.5M12 17.3h.01",
  search: "M10.5 4a6.5 6.5 0 1 1 0 13 6.5 6.5 0 0 1 0-13M15.5 15.5L20 20",
};

export function icon(name) {
  return svg(
    "svg.icon",
    { viewBox: "0 0 24 24", "aria-hidden": "true" },
    svg("path", { d: PATHS[name] }),
  );
}
