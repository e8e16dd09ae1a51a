import { viewer } from "../../lib/viewer.js";
import { choices, words } from "../../lib/words.js";

const area = (permission) => permission.split("_")[1];

/** Offers what the viewer holds, since nobody hands out more. */
export function permissionsField(hint) {
  const held = viewer.permissions.toSorted(
    (a, b) => area(a).localeCompare(area(b)) || b.localeCompare(a),
  );
  const isPaired = (each) => /^(view|modify)_/.test(each);
  const options = choices(...held.filter(isPaired), ...held.filter((each) => !isPaired(each)));
  return { name: "permissions", type: "checks", options, hint };
}

/** A person cannot reach the page of an area that they may change but not view. */
export function rolePermissionsField() {
  const spec = permissionsField("Approving a call also takes that tool's own permission.");
  const paired = (each) => ({ ...each, brings: each.value.replace("modify_", "view_") });
  return { ...spec, options: spec.options.map(paired) };
}

/** "Change tasks. View devices, properties" */
export function describe(permissions) {
  const areas = (verb) => permissions.filter((each) => each.startsWith(verb)).map(area);
  const changed = areas("modify_");
  const seen = areas("view_").filter((each) => !changed.includes(each));
  const withCaveat = (each) => (areas("view_").includes(each) ? each : `${each} (cannot view)`);
  const sentences = [
    ...permissions.filter((each) => !/^(view|modify)_/.test(each)).map(words),
    changed.length && `Change ${changed.map(withCaveat).join(", ")}`,
    seen.length && `View ${seen.join(", ")}`,
  ];
  return sentences.filter(Boolean).join(". ") || "Nothing";
}
