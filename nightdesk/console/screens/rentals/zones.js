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
