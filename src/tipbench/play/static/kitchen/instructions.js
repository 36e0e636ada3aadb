import { capital, count, form, h, listed, part } from "../dom.js";
import { rule } from "../front.js";
import { keepDraft, resumeCard } from "../resume.js";

const recipeList = (recipe) =>
  h(
    "ol.recipe",
    recipe.map(({ name, typical, needs }, index) =>
      h(
        `li.hue-${index % 6}`,
        h("b", capital(name)),
        h("span", `typically ${count(typical, "tick")}`),
        h("span.muted", needs.length ? `after ${listed(needs)}` : "can start at once"),
      ),
    ),
  );

function timeLimit(limits) {
  const when = limits.length === 1 ? `tick ${limits[0]}` : `its limit, between tick ${limits[0]} and ${limits.at(-1)}`;
  return `A round stops at ${when}, even if orders are left. The limit is shown beside the clock.`;
}

export function kitchenInstructions(view, connection) {
  const plan = `You will play ${count(view.rounds, "round")}${view.practice ? ", after a short practice" : ""}.`;
  const hints = (view.check ?? []).map(() => part("p.error", (hint) => hint && `Not quite. ${hint}`));
  const submit = async (data) => {
    await connection.send("check", { choices: hints.map((_, number) => Number(data.get(`question-${number}`))) });
    hints.find((hint) => hint.textContent)?.parentElement.scrollIntoView({ block: "center" });
  };
  const question = ({ text, options }, number) =>
    h(
      "fieldset",
      h("legend", text),
      options.map((option, value) =>
        h("label.option", h("input", { type: "radio", name: `question-${number}`, value, required: true }), option),
      ),
      hints[number],
    );
  const page = h(
    ".page",
    h("p.eyebrow", "How to play"),
    h("h1", "You manage a kitchen"),
    !view.casual && h("p.lead", plan, view.has_bonus && " The fewer ticks a round takes, the larger your bonus."),
    h(".card.stack", h("h3", "Every order needs these tasks"), recipeList(view.recipe)),
    h(
      "ul.card.rules",
      rule(
        "flag",
        "Your goal",
        "Finish all orders in as few ticks as you can. Only a few orders are open at once; the next opens when one is served.",
      ),
      rule(
        "arrow",
        "Give out tasks",
        "Drag a ready task onto a free worker, or pick the task and then the worker. You can't take it back. After each task, handing over takes one more tick.",
      ),
      rule(
        "hat",
        "Get to know your team",
        "Workers may be faster or slower than the typical time. You learn a worker's time for a task by giving it to them.",
      ),
      rule(
        "clock",
        "Move the clock",
        "Time passes only when you press “Next tick”, which you may do at any moment. “Skip ahead” runs the clock until a worker finishes.",
      ),
      rule("cross", "Time limit", timeLimit(view.time_limits), view.has_pay && " An unfinished round earns nothing."),
      view.has_coach &&
        rule(
          "bulb",
          "Tips",
          "You may be shown a tip above the orders. Between rounds it may change or be withdrawn, and the page then says so. Whether to follow it is up to you.",
        ),
    ),
    resumeCard(connection.resumeLink),
    view.check
      ? form(
          ".card.stack",
          submit,
          h("h2", "Check your understanding"),
          view.check.map(question),
          h("button.primary", "Check and continue"),
        )
      : h("button.primary", { onclick: () => connection.send("continue") }, "Open the kitchen"),
  );
  if (view.check) keepDraft(page.querySelector("form"), connection, "check");
  page.update = ({ check }) => check?.forEach(({ hint }, number) => hints[number].show(hint));
  return page;
}
