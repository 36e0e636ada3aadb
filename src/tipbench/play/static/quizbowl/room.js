// Quizbowl in play: alternatives on the left, the question in the middle and evidence on the right.
import { capital, fill, h, onKey, part, score, signed } from "../dom.js";
import { icon } from "../icons.js";
import { alternativesPanel, evidencePanel, guessPanel, questionText, revealHighlights } from "./advice.js";
import { answerBox } from "./answer.js";
import { guardOverrun } from "./typing.js";

const END_PIXELS = 4;

function ownVerdict(verdict, plays) {
  if (plays === "computer") {
    if (!verdict) return "The computer didn't get to buzz.";
    return verdict.correct ? "The computer is right!" : `The computer's “${verdict.typed}” is wrong.`;
  }
  if (!verdict) return "You didn't buzz.";
  return verdict.correct ? "Right!" : verdict.typed ? `“${verdict.typed}” is wrong.` : "Time ran out.";
}

function verdictLine(verdict, result, plays) {
  const kind = !verdict ? "" : verdict.correct ? "right" : "wrong";
  return h(
    `.verdict.${kind}`,
    verdict && icon(verdict.correct ? "check" : "cross"),
    h(
      "p",
      h("b", ownVerdict(verdict, plays)),
      " ",
      result ? ["The answer is ", h("b", { id: "truth" }, result.answer), "."] : "The others play on.",
    ),
    verdict && h("b.points", signed(verdict.points)),
  );
}

function interlude({ phase, contest }, playing) {
  if (phase === "waiting") return ["Round over", "The next round starts when the other rooms have finished."];
  if (phase !== "intro") return playing ? null : ["A question is under way", "You will join at the next one."];
  const { round, level, last_level: last } = contest;
  const move = !last
    ? "You start in"
    : level < last
      ? "You moved up to"
      : level > last
        ? "You moved down to"
        : "You stay in";
  return [`Round ${round} is about to start`, `${move} room ${level}. Room 1 is the top room.`];
}

const scoreRow = ({ name, you, points, status }) =>
  h(
    `li.${you ? "you" : ""}`,
    h("span", you ? "You" : name),
    status && h(`span.badge.${status}`, status),
    h("b", score(points)),
  );

export function roomScreen(view, connection, signal) {
  const press = (kind) => () => connection.send(kind);
  const button = (selector, kind, ...label) =>
    h(`button${selector}`, { "data-key": kind, onclick: press(kind) }, label);

  const status = part(".status", ({ practice, can_start, turn, of, contest }, points) => [
    h("h1", practice ? "Practice" : turn ? `Question ${turn} of ${of}` : "Quizbowl"),
    contest && h(".meter", h("span", "Round"), h("b", contest.round), h("span", `of ${contest.rounds}`)),
    can_start && button("", "end practice", "Start the game", icon("arrow")),
    !practice && h(".meter", h("span", "Points"), h("b", { id: "points" }, score(points))),
  ]);
  const toggle = ([name, on], allowed) => {
    const onclick = (event) => {
      if (event.detail) event.currentTarget.blur(); // so that the space bar still buzzes
      connection.send("switch", { explanation: name, on: !on });
    };
    const attributes = { role: "switch", "aria-checked": on && allowed, "data-key": name, disabled: !allowed, onclick };
    return h("button.switch", attributes, capital(name));
  };
  const switches = part(".switches", (all) => {
    const allowed = (name) => name !== "evidence highlights" || (all.evidence && all["question highlights"]);
    return (
      all && [
        h("span.muted", "Try each explanation:"),
        Object.entries(all).map((entry) => toggle(entry, allowed(entry[0]))),
      ]
    );
  });
  const question = part(".card.question", (pause, ...text) =>
    pause ? [h("h2", pause[0]), h("p", pause[1])] : h("p", { id: "question" }, questionText(...text)),
  );
  const guess = part(".guess-panel", (playing, ...shown) => playing && guessPanel(...shown));
  const alternatives = part("aside.alternatives", (on, rows) => on && alternativesPanel(rows));
  const evidence = part("aside.evidence", (on, items) => on && evidencePanel(items));
  const scores = part(
    "aside.scores",
    (rows, level) =>
      rows &&
      h(".card", h(".heading", h("h2", `Room ${level}`), h("span.muted", "this round")), h("ol", rows.map(scoreRow))),
  );
  const verdict = part(".outcome", (own, result, plays) => (own || result) && verdictLine(own, result, plays));
  const buttons = part(".buttons", (phase, room, isIn, plays, isJudged) => {
    const { can_buzz, answering, ready, practice, paused, turn, of, contest } = room;
    if (answering || phase === "waiting") return null;
    if (plays === "computer" && phase !== "result" && !isJudged) {
      return h("p.notice", isIn ? "The computer plays this one for you. You can't buzz." : "The computer has buzzed…");
    }
    if (phase === "answering") return h("p.notice", "Another player is answering…");
    if (phase === "reading") {
      const buzzer = button(".buzzer", "buzz", icon("bolt"), "Buzz", h("kbd", "Space"));
      return (
        isIn && [
          Object.assign(buzzer, { disabled: !can_buzz }), // until the first word
          practice && button("", paused ? "resume" : "pause", paused ? "Resume" : "Pause"),
        ]
      );
    }
    if (ready) return h("p.notice", "Waiting for the others…");
    return button(
      ".primary",
      "continue",
      phase === "intro" ? "I'm ready" : practice || turn < of ? "Next question" : contest ? "End the round" : "Finish",
      h("kbd", "N"),
    );
  });
  const answer = h(".answering");
  const timer = h(".timer", h("span"));
  question.tabIndex = 0; // so that keys can scroll it
  verdict.ariaLive = "polite";
  const centre = h(".centre", guess, question, h(".desk", timer, verdict, answer, buttons));
  const page = h(".quizbowl", status, switches, h(".stage", h(".left", alternatives, scores), centre, evidence));

  const holdKeys = guardOverrun(signal);
  const onSpace = (event) => {
    if (event.key !== " " || event.target.matches("input, dialog *, .switch:focus-visible")) return;
    if (!view.room.can_buzz && event.target.matches("button:focus-visible")) return;
    event.preventDefault();
    if (view.room.can_buzz && !event.repeat) connection.send("buzz");
  };
  document.addEventListener("keydown", onSpace, { signal });
  onKey(signal, ["n"], () => ["intro", "result"].includes(view.room.phase) && connection.send("continue"));

  function showAnswerBox(isAnswering, isNews) {
    if (isAnswering && !answer.firstChild) {
      const step = view.step + (view.room.answering ? 0 : connection.pending.length);
      fill(answer, answerBox(connection, step, signal)).firstChild.open();
      answer.firstChild.update(view);
    } else if (isAnswering) {
      if (isNews) answer.firstChild.update(view);
    } else if (answer.firstChild) {
      if (!answer.firstChild.isChosen) holdKeys();
      fill(answer);
    }
  }

  /** It follows the reading, unless the player has scrolled back. */
  function showQuestion({ room, words, advice, buzzed_at, result }) {
    const wasAtEnd = question.scrollHeight - question.scrollTop - question.clientHeight < END_PIXELS;
    const hasChanged = question.show(interlude(room, words), words, advice?.highlights, buzzed_at, result?.heard);
    if (hasChanged && wasAtEnd && !result) question.scrollTop = question.scrollHeight;
  }

  function showTimer(time) {
    timer.classList.toggle("running", Boolean(time));
    for (const animation of timer.firstChild.getAnimations()) animation.cancel();
    if (time)
      timer.firstChild.animate(
        { scale: [`${time.left / time.seconds} 1`, "0 1"] },
        { duration: Math.max(0, 1000 * time.left), fill: "forwards" },
      );
  }

  let drawn;
  page.update = (latest) => {
    const isNews = latest !== drawn; // an old view's timer would start again from the time that was left then
    const { room, words, shown, advice, result, plays } = (view = drawn = latest);
    const { phase, timer: time, ...steady } = room;
    steady.answering ||= connection.pending.some(({ kind }) => kind === "buzz");
    status.show(steady, view.totals.points);
    switches.show(room.switches);
    showQuestion(view);
    guess.show(Boolean(words), advice && { guess: advice.guess, autopilot: advice.autopilot }, shown?.autopilot, plays);
    alternatives.show(shown?.alternatives, advice?.alternatives);
    if (evidence.show(shown?.evidence, advice?.evidence)) revealHighlights(evidence);
    scores.show(view.scores, room.contest?.level);
    verdict.show(view.verdict, result, plays);
    const isIn = Boolean(words) && view.buzzed_at === null;
    buttons.show(phase === "last call" ? "reading" : phase, steady, isIn, plays, Boolean(view.verdict));
    showAnswerBox(steady.answering, isNews);
    if (isNews) showTimer(time);
  };
  return page;
}
