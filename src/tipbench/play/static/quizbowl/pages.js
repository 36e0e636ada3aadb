// Quizbowl's screens outside a room.
import { count, h, money, part, signed } from "../dom.js";
import { figures, rule } from "../front.js";
import { icon } from "../icons.js";
import { resumeCard } from "../resume.js";

const EXPLANATIONS = {
  Alternatives: "Its five best guesses, and how sure it is of each.",
  Evidence: "Past questions that it finds most like this one.",
  Highlights: "The words that led to its guess, in the question and in the evidence.",
  Autopilot: "Whether it would buzz now. If so, its guess turns red.",
};

export function quizbowlInstructions({ rules, currency }, connection) {
  const inRooms = rules.mode === "rooms";
  const plan = `You will hear ${count(rules.questions, "question")}${inRooms ? ` in ${count(rules.rounds, "round")}` : ""}`;
  return h(
    ".page",
    h("p.eyebrow", "How to play"),
    h("h1", "Answer trivia with a computer"),
    h("p.lead", plan, rules.practice ? ", after as much practice as you like." : "."),
    h(
      "ul.card.rules",
      rule(
        "clock",
        "Words come one at a time",
        "Each question starts with hard clues and ends with easy ones. The earlier you answer right, the better.",
      ),
      rule(
        "bolt",
        "Buzz once, then answer",
        `Press “Buzz” or the space bar, and answer within ${count(rules.answer_seconds, "second")}. `,
        `After the last word you have ${count(rules.last_call_seconds, "second")} left to buzz. `,
        `A right answer scores ${signed(rules.right)} and a wrong one ${signed(rules.wrong)}.`,
        rules.bonus > 0 && ` Each right answer also earns you ${money(rules.bonus, currency)}.`,
      ),
      inRooms &&
        rule(
          "people",
          "Race your room",
          "The first right answer ends the question for everyone. After each round, a room's best players move up and its last move down. If you leave, your room plays on without you.",
        ),
      rule(
        "bulb",
        "A computer is your teammate",
        `Its best guess is ${rules.teaming ? "" : "always "}on screen${rules.teaming ? " while you play together" : ""}, `,
        "and may be wrong. When to buzz and what to answer is up to you.",
      ),
      rules.teaming && [
        rule("lock", "Sometimes you play alone", "On some questions its guess may be hidden. The screen then says so."),
        rule(
          "arrow",
          "Sometimes it plays for you",
          "Some questions may be handed to the computer. It buzzes and answers while you watch. ",
          `Its points${rules.bonus > 0 ? " and what they earn" : ""} count as yours.`,
        ),
      ],
    ),
    h(
      ".card.stack",
      h("h3", "It may also explain itself. Which explanations you see can change with each question."),
      h(
        "dl.glossary",
        Object.entries(EXPLANATIONS).map(([name, text]) => [h("dt", name), h("dd", text)]),
      ),
    ),
    resumeCard(connection.resumeLink),
    h(
      "button.primary",
      { onclick: () => connection.send("continue") },
      rules.practice ? "Start the practice" : "Start the game",
    ),
  );
}

export function lobbyScreen() {
  const numbers = part("div", ({ here, needed }) => figures([`${here} of ${needed}`, "players here"]));
  const page = h(
    ".page.centred",
    h(".emblem.good", icon("people")),
    h("h1", "Waiting for the other players"),
    numbers,
    h("p.lead", "Keep this page open. The first round starts by itself."),
  );
  page.update = ({ lobby }) => numbers.show(lobby);
  return page;
}

export const endedScreen = (_, connection) =>
  h(
    ".page.centred",
    h("h1", "The game has ended"),
    h("p.lead", "You were away at the end, but played enough of it to finish."),
    h("button.primary", { onclick: () => connection.send("continue") }, "Get your completion code"),
  );

export const missedScreen = () =>
  h(
    ".page.centred",
    h("h1", "The game has ended"),
    h("p.lead", "You were away for most of it, so there is no completion code. Please contact the researcher."),
  );
