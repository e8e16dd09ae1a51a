// Who is signed in. Both objects are filled before any screen is shown.

import { query } from "./api.js";

export const viewer = {};
export const organization = {};

export async function loadViewer() {
  const data = await query(`{
    viewer { id name email permissions role { name } }
    organization { id name timezone temperatureUnit }
    account { hasPassword needsCurrentPassword } }`);
  Object.assign(viewer, data.viewer, data.account);
  Object.assign(organization, data.organization);
}

/** Whether the viewer holds all of these. The server checks again; this only hides what would fail. */
export function may(...permissions) {
  return permissions.every((each) => !each || viewer.permissions.includes(each));
}
