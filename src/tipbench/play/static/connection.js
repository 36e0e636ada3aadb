// Talking to the server. It owns the game: the page sends moves and draws the views that come back.
import { toast } from "./dom.js";
import { browserId } from "./identity.js";
import { pause, randomKey, request, setFault, setOffline } from "./request.js";

const REPEATABLE = ["tick", "skip"];
const LATE_MS = 1500; // past the time by which the server said that it would speak again
const GIVE_UP_MS = 8000;
const POLL_MS = 200;
const REPLY_MS = 500;

/** A move means something only in the round or question in which it was made. */
const sceneOf = ({ stage, scene, round, room }) =>
  [stage, scene, round?.number, room?.practice, room?.contest?.round, room?.turn].join();

export class Connection {
  #queue;
  #sending;

  constructor(key, view, onView) {
    Object.assign(this, { key, view, onView });
    this.#queue = JSON.parse(sessionStorage.getItem(this.#slot)) ?? [];
  }

  /** Where the tab keeps the moves that the server hasn't confirmed, so that a reload loses none. */
  get #slot() {
    return `tipbench-moves/${this.key.slice(0, 12)}`;
  }

  #keepQueue() {
    sessionStorage.setItem(this.#slot, JSON.stringify(this.#queue));
  }

  start() {
    if (this.#queue.length) this.#sending = this.#sendAll();
    this.onView(this.view);
    follow(this.key, (view, isFirst) => this.#receive(view, isFirst));
  }

  /** The moves that have been made and that the view doesn't show yet, oldest first. */
  get pending() {
    return this.#queue.filter(({ step }) => !(step < this.view.step)).map(({ action }) => action);
  }

  /** Moves go one at a time, in order. Resolves once none is left. */
  send(kind, details = {}) {
    const action = { kind, ...details };
    const isAgain = this.pending.some((other) => JSON.stringify(other) === JSON.stringify(action));
    if (!isAgain || REPEATABLE.includes(kind)) this.#queue.push({ action, scene: sceneOf(this.view) });
    this.#keepQueue();
    this.#sending ??= this.#sendAll();
    this.onView(this.view);
    return this.#sending;
  }

  async #sendAll() {
    document.body.ariaBusy = true;
    try {
      while (this.#queue.length) await this.#sendFirst();
    } finally {
      document.body.ariaBusy = false;
      this.#sending = null;
    }
  }

  async #sendFirst() {
    // One that was already sent before a reload keeps its id and step, so it counts once.
    const { scene, ...move } = (this.#queue[0] = { request: randomKey(), step: this.view.step, ...this.#queue[0] });
    this.#keepQueue();
    let view = await request("move", this.key, move, 1000 * (this.view.thinking_seconds ?? 0));
    const refusal = view.error;
    if (refusal) {
      view = await request("view", this.key);
      toast(this.#queue.length > 1 ? `${refusal} Your presses after it were dropped.` : refusal);
    }
    if (view.serial >= this.view.serial) this.view = view;
    this.#queue = refusal ? [] : this.#queue.slice(1).filter(({ scene }) => scene === sceneOf(this.view));
    this.#keepQueue();
    this.onView(this.view);
  }

  #receive(view, isFirst) {
    if (!isFirst && view.serial < this.view.serial) return;
    setFault("view", view.fault);
    this.onView((this.view = view));
  }
}

/** Call `onView(view, isFirst)` for ever. The stream carries new words, and moves made in another tab. */
async function follow(key, onView) {
  let replying = false;
  let late;

  // Reading waits for these replies, so that a stalled network costs no words.
  async function reply() {
    replying = true;
    await Promise.all([request("heard", key, {}), pause(REPLY_MS)]);
    replying = false;
  }

  for (;;) {
    const abort = new AbortController();
    let watchdog = setTimeout(() => abort.abort(), GIVE_UP_MS);
    let last;
    try {
      for await (const view of views(key, abort.signal)) {
        const expected = 1000 * (view.pulse ?? 1);
        [late, watchdog].forEach(clearTimeout);
        late = setTimeout(() => setOffline("stream", true), expected + LATE_MS);
        watchdog = setTimeout(() => abort.abort(), expected + GIVE_UP_MS);
        setOffline("stream", false);
        if (view.live && !replying) reply();
        onView(view, !last && !view.poll);
        last = view;
      }
    } catch {
      // The server or the network is down, so connect again.
    }
    clearTimeout(watchdog);
    abort.abort();
    if (!last?.poll) setOffline("stream", true);
    await pause(last?.poll ? POLL_MS : undefined);
  }
}

async function* views(key, signal) {
  const headers = { Authorization: `Bearer ${key}` };
  const response = await fetch(`api/stream?browser=${browserId()}`, { headers, signal });
  if (response.status === 401) location.reload();
  if (!response.ok) return;
  const reader = response.body.pipeThrough(new TextDecoderStream()).getReader();
  let view = {};
  let pending = "";
  for (let chunk; !(chunk = await reader.read()).done; ) {
    const events = (pending + chunk.value).split("\n\n");
    pending = events.pop();
    for (const event of events) yield (view = { ...view, ...JSON.parse(event.replace(/^data: /, "")) });
  }
}
