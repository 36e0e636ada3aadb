// Talking to the server. It owns the game: the page sends moves and draws the views that come back.
import { toast } from "./dom.js";

const RETRY_MS = 500;
const PATIENCE_MS = 25000; // the stream speaks at least every ten seconds

export const randomKey = () =>
  Array.from(crypto.getRandomValues(new Uint8Array(24)), (byte) => byte.toString(16).padStart(2, "0")).join("");

const setOffline = (offline) => (document.getElementById("offline").hidden = !offline);
const pause = () => new Promise((resolve) => setTimeout(resolve, RETRY_MS * (1 + Math.random())));

/** Ask until the server answers. Every request is safe to repeat. */
export async function request(path, key = "", body = undefined) {
  for (;;) {
    try {
      const response = await fetch(`api/${path}`, {
        method: body ? "POST" : "GET",
        headers: { Authorization: `Bearer ${key}`, "Content-Type": "application/json" },
        body: JSON.stringify(body),
        signal: AbortSignal.timeout(PATIENCE_MS),
      });
      if (response.status < 500) {
        const data = await response.json();
        setOffline(false);
        return data;
      }
    } catch {
      // The server or the network is down, so ask again.
    }
    setOffline(true);
    await pause();
  }
}

export class Connection {
  constructor(key, view, onView) {
    Object.assign(this, { key, view, onView, sending: null });
  }

  /** While one move is on its way, another is ignored: it is usually the same one again. */
  async send(kind, details = {}) {
    if (!this.sending) await (this.sending = this.post({ kind, ...details }));
  }

  /** For a move that can't be made twice, and so may wait its turn. */
  async sendNext(kind, details) {
    while (this.sending) await this.sending;
    await this.send(kind, details);
  }

  async post(action) {
    document.body.ariaBusy = true;
    try {
      const reply = await request("move", this.key, { request: randomKey(), step: this.view.step, action });
      if (reply.error) toast(reply.error);
      const view = reply.error ? await request("view", this.key) : reply;
      if (!view.error) this.receive(view);
    } finally {
      document.body.ariaBusy = false;
      this.sending = null;
    }
  }

  receive(view, isFirst = false) {
    if (isFirst || view.serial >= this.view.serial) this.onView((this.view = view));
  }

  /** Follow the server's stream for ever. It carries new words, and moves made in another tab. */
  async follow() {
    for (;;) {
      await this.readStream().catch(() => {});
      setOffline(true);
      await pause();
    }
  }

  async readStream() {
    const abort = new AbortController();
    let watchdog = setTimeout(() => abort.abort(), PATIENCE_MS);
    const headers = { Authorization: `Bearer ${this.key}` };
    const response = await fetch("api/stream", { headers, signal: abort.signal });
    if (response.status === 401) location.reload();
    if (!response.ok) return;
    const reader = response.body.pipeThrough(new TextDecoderStream()).getReader();
    let view = null;
    let pending = "";
    for (let chunk; !(chunk = await reader.read()).done;) {
      clearTimeout(watchdog);
      watchdog = setTimeout(() => abort.abort(), PATIENCE_MS);
      const events = (pending + chunk.value).split("\n\n");
      pending = events.pop();
      for (const event of events) {
        const isFirst = !view;
        view = { ...view, ...JSON.parse(event.replace(/^data: /, "")) };
        if (isFirst) setOffline(false);
        this.receive(view, isFirst);
      }
    }
  }
}
