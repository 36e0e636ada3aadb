// Who this browser is: the id in the link, and the secret key that the browser keeps for it.
import { randomKey } from "./connection.js";

const ID_PARAMETERS = ["prolific_pid", "workerid", "participant", "participant_id", "pid", "id"];
const link = new Map(
  [...new URLSearchParams(location.search)].map(([name, value]) => [name.toLowerCase(), value.trim()]),
);

// A platform's placeholder that wasn't filled in, such as {{%PROLIFIC_PID%}}, would give everyone one id.
export const linkId = ID_PARAMETERS.map((name) => link.get(name)).find((id) => id && !/[{}]/.test(id)) ?? "";
export const isPreview = link.get("assignmentid") === "ASSIGNMENT_ID_NOT_AVAILABLE";

const slot = (site, id) => `tipbench/${site}/${id.toLowerCase()}`;

export const storedKey = (site, id) => localStorage.getItem(slot(site, id));
export const forgetKey = (site, id) => localStorage.removeItem(slot(site, id));

/** The key is stored before it is used, so that a reply that goes missing locks nobody out. */
export function keyFor(site, id) {
  if (!storedKey(site, id)) localStorage.setItem(slot(site, id), randomKey());
  return storedKey(site, id);
}

export function putIdInLink(id) {
  if (!linkId) history.replaceState(null, "", `?participant=${encodeURIComponent(id)}`);
}
