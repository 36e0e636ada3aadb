// One question to the server, asked until it is answered. Every request is safe to repeat.
import { fill } from "./dom.js";

const RETRY_MS = 500;
const FAULT_RETRY_MS = 3000;
const SLOW_MS = 2500;
const PATIENCE_MS = 10000;

/** What stands between the player and the game just now. A notice stays up while any of its causes lasts. */
function notice(id) {
  const causes = new Map();
  return (cause, text) => {
    if (text) causes.set(cause, text);
    else causes.delete(cause);
    fill(document.getElementById(id), [...causes.values()][0]).hidden = !causes.size;
  };
}

const offline = notice("offline");

export const setOffline = (cause, isOn) => offline(cause, isOn && "Reconnecting… Please keep this page open.");
export const setFault = notice("fault");

export const randomKey = () =>
  Array.from(crypto.getRandomValues(new Uint8Array(24)), (byte) => byte.toString(16).padStart(2, "0")).join("");

export const pause = (ms = RETRY_MS * (1 + Math.random())) => new Promise((resolve) => setTimeout(resolve, ms));

/** `thinkingMs` is how long the server may take on purpose, which isn't the network's fault. */
export async function request(path, key = "", body = undefined, thinkingMs = 0) {
  const cause = Symbol();
  for (;;) {
    const slow = setTimeout(() => setOffline(cause, true), SLOW_MS + thinkingMs);
    const { status, data } = await attempt(path, key, body).catch(() => ({}));
    clearTimeout(slow);
    const fault = status >= 500 && data?.error; // the study's own, where a proxy's would have no such text
    setOffline(cause, !(status < 500 || fault));
    setFault(cause, fault);
    if (status < 500) return data;
    await pause(fault ? FAULT_RETRY_MS : undefined);
  }
}

async function attempt(path, key, body) {
  const response = await fetch(`api/${path}`, {
    method: body ? "POST" : "GET",
    headers: { Authorization: `Bearer ${key}`, "Content-Type": "application/json" },
    body: JSON.stringify(body),
    signal: AbortSignal.timeout(PATIENCE_MS),
  });
  return { status: response.status, data: await response.json() };
}
