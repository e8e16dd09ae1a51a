import { NAME_FIELD, dangerButton, dialogButton, editButton } from "../../components/editing.js";
import { form } from "../../components/form.js";
import { section } from "../../components/layout.js";
import { toast } from "../../components/toast.js";
import { fetchAll, mutate } from "../../lib/api.js";
import { h } from "../../lib/dom.js";
import { loadViewer, may, organization } from "../../lib/viewer.js";
import { choices } from "../../lib/words.js";
import { ZONE_FIELD } from "../rentals/zones.js";
import { settingsPage } from "./frame.js";

const FIELDS = [
  NAME_FIELD,
  { ...ZONE_FIELD, half: true, hint: "Budgets reset at midnight here." },
  {
    name: "temperatureUnit",
    type: "select",
    required: true,
    half: true,
    options: choices("FAHRENHEIT", "CELSIUS"),
  },
];

export default async function organizationScreen() {
  async function save(_, changes) {
    await mutate("updateOrganization", changes);
    await loadViewer();
    toast("Saved.");
  }

  const lists = await Promise.all([
    namedList("tasks", "Departments", "Each task belongs to one.", "Department", "departments"),
    namedList(
      "properties",
      "Property groups",
      "Properties that share memories.",
      "PropertyGroup",
      "propertyGroups",
    ),
  ]);
  const details = form({
    fields: FIELDS,
    values: organization,
    save: may("modify_organization") && save,
  });
  return settingsPage(null, h("div.sections", section({ title: "Company" }, details), lists));
}

/** Records that are only a name, to add, rename and delete. */
async function namedList(area, title, hint, type, field) {
  if (!may(`view_${area}`)) return null;
  const records = await fetchAll({ field, type, selection: "id name" });
  const mayEdit = may(`modify_${area}`);
  const row = ({ id, name }) => {
    const input = { [`${field.slice(0, -1)}Id`]: id };
    const controls = [
      editButton(
        {
          title: `Rename ${name}`,
          mutation: `update${type}`,
          input,
          fields: [NAME_FIELD],
          values: { name },
        },
        "Rename",
      ),
      dangerButton("Delete", { title: `Delete ${name}?`, mutation: `delete${type}`, input }),
    ];
    return h("li", h("span.title", name), mayEdit && h("div.row.unbroken", controls));
  };
  const adding = { title, mutation: `create${type}`, fields: [NAME_FIELD] };
  const add = dialogButton("Add", adding, { symbol: "plus" });
  return section(
    { title, hint, actions: mayEdit && add },
    records.length ? h("ul.settings", records.map(row)) : h("p.muted", "None yet."),
  );
}
