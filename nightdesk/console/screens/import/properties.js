import { button } from "../../components/button.js";
import { notice, page } from "../../components/layout.js";
import { mutate } from "../../lib/api.js";
import { fill, h } from "../../lib/dom.js";
import { REPORT, filePicker, report } from "./file.js";

export default function importProperties() {
  const picker = filePicker(
    ".csv,.tsv,.txt",
    "A CSV with a Name column, and any of Address, City, Time zone, Sleeps, Check-in, Check-out, Wi-Fi password and more.",
  );
  const result = h("div.stack", { role: "status" });

  async function run() {
    const file = await picker.read();
    if (!file) return fill(result, notice("warn", "Choose a file that can be read."));
    fill(result, report(await mutate("importProperties", { content: file.content }, REPORT)));
  }

  return page(
    { title: "Import properties", back: ["properties", "/properties"], narrow: true },
    h("div.fields", picker.elements),
    h("div.row", button("Import", run, { kind: "primary" })),
    result,
  );
}
