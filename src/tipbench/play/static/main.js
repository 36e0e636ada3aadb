// Finds out who is here, then shows the screen that the server's view calls for.
import { Connection, request } from "./connection.js";
import { fill, h, money, part } from "./dom.js";
import { consentScreen, doneScreen, menuScreen } from "./front.js";
import { icon } from "./icons.js";
import { forgetKey, keyFor, linkId, putIdInLink, storedKey } from "./identity.js";
import { boardScreen } from "./kitchen/board.js";
import { kitchenInstructions } from "./kitchen/instructions.js";
import { summaryScreen } from "./kitchen/summary.js";
import { surveyScreen } from "./kitchen/survey.js";
import { lobbyScreen, missedScreen, quizbowlInstructions } from "./quizbowl/pages.js";
import { roomScreen } from "./quizbowl/room.js";

// A screen takes (view, connection, signal) and returns its element, whose `update` takes each later view.
const SCREENS = {
  kitchen: { instructions: kitchenInstructions, round: boardScreen, summary: summaryScreen, survey: surveyScreen },
  quizbowl: { instructions: quizbowlInstructions, room: roomScreen, lobby: lobbyScreen, missed: missedScreen },
};
const screen = document.getElementById("screen");
const front = await request("front");

const bar = part(".bar", (title, game, earned, canLeave) => [
  h(".brand", game && icon(game === "kitchen" ? "burger" : "bolt"), title),
  earned && h(".earned", "Earned ", h("b", earned)),
  canLeave && h("button.quiet", { onclick: leave }, "All games"),
]);
fill(document.getElementById("bar"), bar);

function leave() {
  forgetKey(front.site, "");
  location.reload();
}

function play(key, first) {
  let stage, current, listeners;
  const connection = new Connection(key, first, (view) => {
    if (view.stage !== stage) {
      stage = view.stage;
      listeners?.abort();
      listeners = new AbortController();
      current = (SCREENS[view.game][stage] ?? doneScreen)(view, connection, listeners.signal);
      fill(screen, current).focus({ preventScroll: true });
      scrollTo(0, 0);
    }
    current.update?.(view);
    bar.show(document.title, view.game, view.earned > 0 && money(view.earned, view.currency), view.casual);
  });
  connection.leave = leave;
  document.title = first.casual && first.game === "kitchen" ? "The kitchen" : first.title;
  connection.receive(first);
  connection.follow();
}

/** Resolves to the server's objection, if it has one. */
async function join(details) {
  const id = details.participant ?? "";
  const key = keyFor(front.site, id);
  const reply = await request("join", key, details);
  if (reply.error) return reply.error;
  if (id) putIdInLink(id);
  play(key, reply);
}

async function start() {
  document.title = front.title ?? "tipbench";
  bar.show(document.title);
  const key = storedKey(front.site, front.casual ? "" : linkId);
  const view = key && (await request("view", key));
  if (view && !view.error) play(key, view);
  else fill(screen, (front.casual ? menuScreen : consentScreen)(front, join));
}

// The second click of a double click would land on whatever the first brought up.
for (const type of ["click", "mousedown"]) {
  const ignoreSecond = (event) => {
    if (event.detail !== 2 || !event.target.closest("button")) return;
    event.stopPropagation();
    event.preventDefault();
  };
  document.addEventListener(type, ignoreSecond, true);
}

try {
  await start();
} catch (error) {
  if (error.name !== "SecurityError") throw error;
  const advice = "This page keeps your place in the browser's storage, which is blocked. Please allow it, and reload.";
  fill(screen, h(".page", h("p.notice", advice)));
}
