import { status } from "../../components/badge.js";
import { linkButton } from "../../components/button.js";
import { NAME_FIELD, createButton } from "../../components/editing.js";
import { byRecord, bySearch } from "../../components/filters.js";
import { page } from "../../components/layout.js";
import { listing } from "../../components/listing.js";
import { titled } from "../../components/table.js";
import { navigate } from "../../lib/router.js";
import { may, organization } from "../../lib/viewer.js";
import { words } from "../../lib/words.js";
import { ZONE_FIELD } from "./zones.js";

const SELECTION =
  "id name status address city readinessStatus cleaningStatus maintenanceStatus groups { name }";

export default async function properties({ signal }) {
  const list = await listing({
    signal,
    source: { field: "properties", type: "Property", selection: SELECTION },
    filters: [bySearch, byRecord("group", "Group", "groupIds", "PropertyGroup")],
    sortText: ({ name }) => name,
    href: ({ id }) => `/properties/${id}`,
    columns: [
      [
        "Property",
        ({ name, address, city }) => titled(name, [address, city].filter(Boolean).join(", ")),
      ],
      [
        "Readiness",
        (each) => status(each.status === "ACTIVE" ? each.readinessStatus : each.status),
      ],
      ["Cleaning", ({ cleaningStatus }) => status(cleaningStatus)],
      ["Maintenance", ({ maintenanceStatus }) => words(maintenanceStatus), "wide"],
      ["Groups", ({ groups }) => groups.map(({ name }) => name).join(", ")],
    ],
    nothing: {
      symbol: "property",
      title: "No properties yet",
      text: "Add the homes that you manage. Stays, tasks and devices each belong to one.",
    },
  });
  const create = createButton("New property", {
    mutation: "createProperty",
    fields: [NAME_FIELD, { name: "address" }, { name: "city" }, ZONE_FIELD],
    values: { timezone: organization.timezone },
    selection: "id",
    then: ({ id }) => navigate(`/properties/${id}`),
  });
  const actions = may("modify_properties") && [linkButton("Import", "/properties/import"), create];
  return page({ title: "Properties", actions }, list.element);
}
