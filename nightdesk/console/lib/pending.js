import { query } from "./api.js";
import { subscribe } from "./live.js";
import { paced } from "./pace.js";

const CHANGES = `subscription($after: String) {
  pendingActions(after: $after, kinds: [SYNCED, PROPOSED, DECIDED]) { cursor } }`;
const COUNT = "{ actions(filter: { approvalStatuses: [PENDING] }) { totalCount } }";

/** Calls `show` with the number of proposals that wait, now and whenever it changes. */
export function watchPendingCount(show) {
  const receive = paced(async () => show((await query(COUNT)).actions.totalCount));
  subscribe(CHANGES, { receive });
}
