// After a round: the result and the bonus, and in casual play the two schedules.
import { capital, count, h, money } from "../dom.js";
import { figures } from "../front.js";
import { roundName } from "./board.js";

const lastTick = (moves) => Math.max(0, ...moves.map((move) => move.end));

function schedule(title, moves, { workers, subtasks }, span) {
  const bar = ({ tick, end, order, subtask }) =>
    h(
      `.span.hue-${subtasks.indexOf(subtask) % 6}`,
      {
        "--from": tick / span,
        "--to": end / span,
        title: `${capital(subtask)} order ${order}, ticks ${tick} to ${end}`,
      },
      order,
    );
  const step = 5 * Math.ceil(span / 50);
  const marks = Array.from({ length: Math.floor(span / step) + 1 }, (_, index) => index * step);
  return h(
    "section",
    h("h3", title),
    h(
      ".gantt",
      workers.map((name) => [
        h("span", capital(name)),
        h(".lane", moves.filter((move) => move.worker === name).map(bar)),
      ]),
      h("span.muted", "Tick"),
      h(
        ".axis",
        marks.map((tick) => h("span", { "--from": tick / span }, tick)),
      ),
    ),
  );
}

function comparison(schedules, ticks) {
  const { own, optimal, subtasks } = schedules;
  const span = Math.max(ticks, lastTick(own), lastTick(optimal ?? []));
  return h(
    ".card.stack.schedules",
    schedule("Your schedule", own, schedules, span),
    optimal
      ? schedule(`An optimal schedule: ${count(lastTick(optimal), "tick")}`, optimal, schedules, span)
      : h("p.muted", "This kitchen is too large to solve exactly."),
    h(
      "p.legend",
      subtasks.map((name, index) => h(`span.swatch.hue-${index % 6}`, capital(name))),
      h("span.muted", "Numbers are orders. Bars include the handover."),
    ),
  );
}

export function summaryScreen({ round, summary, casual, currency }, connection) {
  const { played, pay, schedules } = summary;
  const { ticks, finished } = played.at(-1);
  const best = schedules?.optimal && lastTick(schedules.optimal);
  const next = casual
    ? "Play again"
    : round.number === round.of
      ? "Go to the survey"
      : `Start round ${round.number + 1}`;
  const row = (past, index) =>
    h(
      "tr",
      h("td", index + 1),
      h("td", past.finished ? past.ticks : "out of time"),
      pay && h("td", money(past.pay, currency)),
    );
  const button = h("button.primary", { onclick: () => connection.send("continue") });
  const page = h(
    `.page.centred.${schedules ? "wide" : ""}`,
    h("p.eyebrow", roundName(round, casual)),
    h("h1", finished ? `All served in ${count(ticks, "tick")}` : `Time ran out at tick ${ticks}`),
    !round.number && h("p.lead", "That was practice. From here on the rounds count, with a different recipe and team."),
    finished &&
      best &&
      h(
        "p.lead",
        ticks === best ? "Nobody can do better." : `The best possible is ${count(ticks - best, "tick")} faster.`,
      ),
    pay && figures([money(pay.base, currency), "for finishing"], [money(pay.bonus, currency), "bonus"]),
    schedules && comparison(schedules, ticks),
    played.length > 1 &&
      h(
        ".card.history",
        h("table", h("tr", h("th", "Round"), h("th", "Ticks"), pay && h("th", "Pay")), played.map(row)),
      ),
    button,
  );
  page.update = ({ thinking_seconds }) => {
    const label = thinking_seconds && connection.pending.length ? "Getting the round ready…" : next;
    if (button.textContent !== label) button.textContent = label;
  };
  return page;
}
