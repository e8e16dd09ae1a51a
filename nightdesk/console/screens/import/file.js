// What both import screens share: choosing a file, and saying what came of it.

import { field } from "../../components/field.js";
import { notice, section } from "../../components/layout.js";
import { h } from "../../lib/dom.js";
import { count } from "../../lib/words.js";

export const REPORT = "created updated unchanged problems";

const ENCODINGS = [
  { value: "utf-8", label: "UTF-8" },
  { value: "windows-1252", label: "Western (Windows)" },
  { value: "utf-16", label: "UTF-16" },
];

/** `read()` gives { name, content }, or null with no file or one that is not in that encoding. */
export function filePicker(accept, hint) {
  const file = field({ name: "file", type: "file", accept, hint, half: true });
  const encoding = field({
    name: "encoding",
    type: "select",
    options: ENCODINGS,
    value: "utf-8",
    required: true,
    half: true,
  });

  async function read() {
    const [chosen] = file.element.querySelector("input").files;
    encoding.complain("");
    if (!chosen) return null;
    try {
      const decoder = new TextDecoder(encoding.read(), { fatal: true });
      return { name: chosen.name.slice(-200), content: decoder.decode(await chosen.arrayBuffer()) };
    } catch {
      encoding.complain(
        "The file is in another encoding. If Excel saved it, choose “Western (Windows)”, " +
          "or save it again as “CSV UTF-8”.",
      );
      return null;
    }
  }

  return { elements: [file.element, encoding.element], read };
}

export function report({ created, updated, unchanged, problems }) {
  const counts = Object.entries({ created, updated, unchanged });
  const summary = counts.map(([word, number]) => `${number.toLocaleString()} ${word}`).join(", ");
  return [notice(problems.length ? "warn" : "good", `${summary}.`), problemList(problems)];
}

export function problemList(problems) {
  const items = problems.map((each) => h("li.prose", each));
  return items.length > 0 && section({ title: count(items.length, "problem") }, h("ul", items));
}
