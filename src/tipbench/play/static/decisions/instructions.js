// A decision study's instructions. They are the same in every arm.
import { capital, count, h, money } from "../dom.js";
import { paragraphs, rule } from "../front.js";
import { resumeCard } from "../resume.js";

export function decisionInstructions({ rules, currency }, connection) {
  const { adviser } = rules;
  const practice = rules.practice ? `, after ${rules.practice} for practice` : "";
  return h(
    ".page",
    h("p.eyebrow", "Instructions"),
    h("h1", "What you will do"),
    h("p.lead", `You will decide ${count(rules.cases, "case")}${practice}. There is no time limit.`),
    rules.instructions.trim() ? paragraphs(rules.instructions) : null,
    h(
      "ul.card.rules",
      rule(
        "flag",
        rules.first_answer ? "Answer twice" : "Choose an answer",
        rules.first_answer
          ? "First answer on your own. Then give your final answer, which may be the same or different."
          : "Look at each case, and choose the option that you think is right.",
        rules.ask_confidence && " Each time, also say how sure you are.",
        " You can't go back.",
      ),
      rules.helps &&
        rule(
          "bulb",
          `You may get help from ${adviser}`,
          `It may come on all cases, on some or on none${rules.first_answer ? ", and only after your first answer" : ""}. `,
          "It can be wrong, so what to make of it is up to you.",
          rules.hands_over && ` ${capital(adviser)} may also decide some cases for you.`,
        ),
      rule(
        "check",
        rules.bonus > 0 ? "Right answers earn a bonus" : "Do your best",
        rules.bonus > 0 && `Each right ${rules.first_answer ? "final " : ""}answer earns you ${money(rules.bonus, currency)}. `,
        rules.bonus > 0 && rules.hands_over && `So does each that ${adviser} gives for you. `,
        rules.feedback
          ? "After each case, you will see the right answer."
          : `${rules.practice ? "After the practice, you" : "You"} won't be told which answers were right.`,
      ),
    ),
    resumeCard(connection.resumeLink),
    h("button.primary", { onclick: () => connection.send("continue") }, rules.practice ? "Start the practice" : "Start"),
  );
}
