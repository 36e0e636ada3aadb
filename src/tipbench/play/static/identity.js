// Who this browser is: the id in the link, and the secret key that the browser keeps for it.
import { randomKey } from "./request.js";

const ID_PARAMETERS = ["prolific_pid", "workerid", "participant", "participant_id", "pid", "id"];
const link = new Map(
  [...new URLSearchParams(location.search)].map(([name, value]) => [name.toLowerCase(), value.trim()]),
);

// A platform's placeholder that wasn't filled in, such as {{%PROLIFIC_PID%}}, would give everyone one id.
export const linkId = ID_PARAMETERS.map((name) => link.get(name)).find((id) => id && !/[{}]/.test(id)) ?? "";
export const casualGame = link.get("game");

const slot = (site, id) => `tipbench/${site}/${id.toLowerCase()}`;

export const storedKey = (site, id) => localStorage.getItem(slot(site, id));
export const storeKey = (site, id, key) => localStorage.setItem(slot(site, id), key);
export const forgetKey = (site, id) => localStorage.removeItem(slot(site, id));
export const storedIds = (site) =>
  Object.keys(localStorage)
    .filter((name) => name.startsWith(slot(site, "")))
    .map((name) => name.slice(slot(site, "").length))
    .sort();

/** The key is stored before it is used, so that a reply that goes missing locks nobody out. */
export function keyFor(site, id) {
  if (!storedKey(site, id)) storeKey(site, id, randomKey());
  return storedKey(site, id);
}

/** The same in all of this browser's tabs. */
export const browserId = () => keyFor("browser", "");

export function putIdInLink(id) {
  if (linkId) return;
  const address = new URL(location);
  address.searchParams.set("participant", id);
  history.replaceState(null, "", address);
}

/** The key goes after the #, which browsers send to no server or proxy. */
export const resumeLink = (id, key) =>
  `${location.origin}${location.pathname}?participant=${encodeURIComponent(id)}#resume=${key}`;

/** A resume link's key. It is taken out of the address, which people share and screenshot. */
export function takeResumeKey() {
  const key = location.hash.match(/^#resume=(\w+)/)?.[1];
  if (key) history.replaceState(null, "", location.pathname + location.search);
  return key;
}
