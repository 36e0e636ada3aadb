// Finds out who is here, then shows the screen that the server's view calls for.
import { Connection } from "./connection.js";
import { decisionInstructions } from "./decisions/instructions.js";
import { trialScreen } from "./decisions/trial.js";
import { fill, h, money, part } from "./dom.js";
import { consentScreen, doneScreen } from "./front.js";
import { icon } from "./icons.js";
import * as identity from "./identity.js";
import { boardScreen } from "./kitchen/board.js";
import { kitchenInstructions } from "./kitchen/instructions.js";
import { summaryScreen } from "./kitchen/summary.js";
import { surveyScreen } from "./kitchen/survey.js";
import { menuScreen } from "./menu.js";
import { ignoreStrayPresses, leavingScreen } from "./presses.js";
import { endedScreen, lobbyScreen, missedScreen, quizbowlInstructions } from "./quizbowl/pages.js";
import { roomScreen } from "./quizbowl/room.js";
import { request } from "./request.js";
import { showResumeLink } from "./resume.js";

// A screen takes (view, connection, signal) and returns its element, whose `update` takes each later view.
const SCREENS = {
  kitchen: { instructions: kitchenInstructions, round: boardScreen, summary: summaryScreen, survey: surveyScreen },
  quizbowl: {
    instructions: quizbowlInstructions,
    room: roomScreen,
    lobby: lobbyScreen,
    ended: endedScreen,
    missed: missedScreen,
  },
  decisions: { instructions: decisionInstructions, trial: trialScreen },
};
const ICONS = { kitchen: "burger", quizbowl: "bolt", decisions: "bulb" };
const screen = document.getElementById("screen");
const front = await request("front");

const bar = part(".bar", (title, game, earned, resumeLink) => [
  h(".brand", game && icon(ICONS[game]), h("span", title)),
  earned && h(".earned", "Earned ", h("b", earned)),
  resumeLink && h("button.quiet", { onclick: () => showResumeLink(resumeLink) }, "Resume link"),
  game && front.casual && h("button.quiet", { onclick: leave }, "All games"),
]);
fill(document.getElementById("bar"), bar);

const leave = () => location.assign(location.pathname);

function play(id, key, first) {
  let stage, current, listeners;
  const connection = new Connection(key, first, (view) => {
    if (view.stage !== stage) {
      stage = view.stage;
      listeners?.abort();
      leavingScreen();
      listeners = new AbortController();
      current = (SCREENS[view.game][stage] ?? doneScreen)(view, connection, listeners.signal);
      fill(screen, current).focus({ preventScroll: true });
      scrollTo(0, 0);
    }
    current.update?.(view);
    bar.show(document.title, view.game, view.earned > 0 && money(view.earned, view.currency), connection.resumeLink);
  });
  Object.assign(connection, { leave, resumeLink: !front.casual && identity.resumeLink(id, key) });
  document.title = first.casual && first.game === "kitchen" ? "The kitchen" : first.title;
  connection.start();
}

/** Resolves to the server's objection, if it has one. */
async function joinStudy(details) {
  const id = details.participant;
  const key = identity.keyFor(front.site, id);
  const reply = await request("join", key, details);
  if (reply.error) return reply.error;
  identity.putIdInLink(id);
  play(id, key, reply);
}

async function viewOf(key) {
  const view = key && (await request("view", key));
  return view && !view.error ? view : null;
}

/** A key that still works here comes before a resume link's, so that no link can take someone's place from them. */
async function startStudy() {
  const { linkId } = identity;
  const offered = identity.takeResumeKey();
  for (const key of [identity.storedKey(front.site, linkId), offered]) {
    if (await viewOf(key)) {
      identity.storeKey(front.site, linkId, key);
      return joinStudy({ participant: linkId });
    }
  }
  fill(screen, consentScreen(front, joinStudy, offered && "That resume link no longer works."));
}

/** Each casual game has an address and a key of its own, so tabs, Back and the menu leave it as it is. */
async function startCasual() {
  const id = identity.casualGame;
  const key = id === undefined ? null : identity.storedKey(front.site, id);
  const view = await viewOf(key);
  if (view) play(id, key, view);
  else fill(screen, await menuScreen(front, viewOf));
}

ignoreStrayPresses();
addEventListener("hashchange", () => location.reload()); // a resume link, pasted into the open page's address
addEventListener("pageshow", (event) => event.persisted && location.reload());

try {
  document.title = front.title ?? "tipbench";
  bar.show(document.title);
  await (front.casual ? startCasual : startStudy)();
} catch (error) {
  if (error.name !== "SecurityError") throw error;
  const advice = "This page keeps your place in the browser's storage, which is blocked. Please allow it, and reload.";
  fill(screen, h(".page", h("p.notice", advice)));
}
