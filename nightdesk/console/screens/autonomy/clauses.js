// The choices that the rule builder offers, and the CEL and the sentence that come of them.

import { ApiError } from "../../lib/api.js";
import { choices, fieldName, words } from "../../lib/words.js";

const NAME_CHARACTERS = 200;
const EFFECTS = [
  { value: "RUN", label: "Run at once, and otherwise ask" },
  { value: "ASK", label: "Always ask" },
];
const OCCUPANCIES = [
  { value: "occupied", label: "Occupied" },
  { value: "!occupied", label: "Empty" },
];

export function ruleFields(tool) {
  const half = true;
  const bounds = ([name]) => [
    { name: `${name} from`, label: `${fieldName(name)} from`, type: "number", half },
    { name: `${name} to`, label: `${fieldName(name)} up to`, type: "number", half },
  ];
  const among = ([name, { enum: values }]) => ({
    name: `${name} among`,
    label: `${fieldName(name)} is one of`,
    type: "checks",
    options: choices(...values),
  });
  return [
    {
      name: "effect",
      label: "When all of the following hold",
      type: "select",
      required: true,
      value: "RUN",
      options: EFFECTS,
      hint: "Leave out what does not matter.",
    },
    ...numbers(tool).flatMap(bounds),
    ...enums(tool).map(among),
    { name: "from", label: "From, local time", type: "time", half },
    { name: "until", label: "Until", type: "time", half },
    {
      name: "home",
      label: "The home is",
      type: "select",
      blank: "Either",
      options: OCCUPANCIES,
      half,
    },
    { name: "perHour", label: "Most runs an hour", type: "number", min: 1, step: 1, half },
    { name: "condition", label: "A condition of your own, in CEL", required: false },
  ];
}

export function ruleFrom(tool, values) {
  const clauses = [
    ...numbers(tool).map(([name]) =>
      range(tool, name, values[`${name} from`], values[`${name} to`]),
    ),
    ...enums(tool).map(([name]) => oneOf(tool, name, values[`${name} among`])),
    hours(values),
    values.home && [
      values.home,
      `the home is ${values.home === "occupied" ? "occupied" : "empty"}`,
    ],
    values.perHour && pace(values),
    values.condition && [`(${values.condition})`, values.condition],
  ].filter(Boolean);
  const condition = clauses.map(([cel]) => cel).join(" && ") || "true";
  const when = clauses.length
    ? `when ${clauses.map(([, text]) => text).join(" and ")}`
    : "every time";
  const rule = (name, effect, cel) => ({
    toolName: tool.name,
    name: name.slice(0, NAME_CHARACTERS),
    effect,
    condition: cel,
  });
  if (values.effect === "ASK") return rule(`Ask ${when}`, "ASK", condition);
  // A tool on Auto runs anyway, so its rule has to say when it does not.
  if (tool.mode === "AUTO") return rule(`Ask, except ${when}`, "ASK", `!(${condition})`);
  return rule(`Run at once ${when}`, "RUN", condition);
}

function argumentsOf(tool) {
  return Object.entries(tool.inputSchema.properties ?? {}).filter(([name]) => /^\w+$/.test(name));
}

function numbers(tool) {
  return argumentsOf(tool).filter(([, { type }]) => type === "number" || type === "integer");
}

function enums(tool) {
  return argumentsOf(tool).filter(([, schema]) => schema.enum?.every((each) => each?.length));
}

function ifGiven(tool, name, test) {
  return tool.inputSchema.required?.includes(name) ? test : `has(args.${name}) && ${test}`;
}

function range(tool, name, low, high) {
  if (low == null && high == null) return null;
  if (low != null && high != null && low > high) refuse(`${name} to`, `Must be ${low} or more.`);
  const tests = [
    low != null && `args.${name} >= ${low}`,
    high != null && `args.${name} <= ${high}`,
  ];
  const span =
    low == null
      ? `at most ${high}`
      : high == null
        ? `at least ${low}`
        : `between ${low} and ${high}`;
  const test = ifGiven(tool, name, tests.filter(Boolean).join(" && "));
  return [test, `${fieldName(name).toLowerCase()} is ${span}`];
}

function oneOf(tool, name, values) {
  if (!values.length) return null;
  const test = ifGiven(tool, name, `args.${name} in ${JSON.stringify(values)}`);
  return [test, `${fieldName(name)} is ${values.map(words).join(" or ")}`.toLowerCase()];
}

function hours({ from, until }) {
  if (!from && !until) return null;
  if (!from || !until) refuse(from ? "until" : "from", "Give both times, or neither.");
  if (from === until) refuse("until", "Must differ from the start.");
  const minutes = (time) => Number(time.slice(0, 2)) * 60 + Number(time.slice(3, 5));
  const [now, joint] = ["hour * 60 + minute", from < until ? "&&" : "||"];
  const test = `(${now} >= ${minutes(from)} ${joint} ${now} < ${minutes(until)})`;
  return [test, `it is between ${from} and ${until}`];
}

function pace({ effect, perHour }) {
  return effect === "ASK"
    ? [`runsInLastHour >= ${perHour}`, `${perHour} have run in the last hour`]
    : [`runsInLastHour < ${perHour}`, `fewer than ${perHour} have run in the last hour`];
}

function refuse(field, message) {
  throw new ApiError(message, { code: "INVALID_INPUT", field });
}
