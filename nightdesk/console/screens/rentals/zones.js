import { fetchAll } from "../../lib/api.js";
import { may } from "../../lib/viewer.js";

export const ZONE_FIELD = {
  name: "timezone",
  label: "Time zone",
  type: "select",
  required: true,
  options: [...new Set(["UTC", ...Intl.supportedValuesOf("timeZone")])].map((value) => ({
    value,
    label: value.replaceAll("_", " "),
  })),
};

/** For a moment field: the zone of the property that the form has chosen. */
export async function chosenPropertyZone() {
  const source = { field: "properties", type: "Property", selection: "id timezone" };
  const all = may("view_properties") ? await fetchAll(source) : [];
  return (chosen) => all.find(({ id }) => id === chosen("propertyId"))?.timezone;
}
