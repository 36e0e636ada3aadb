// The question, the computer's guess and its five explanations.
import { h } from "../dom.js";
import { icon } from "../icons.js";

const NOT_YET = "Nothing yet. The computer speaks every four words.";
const percent = (share) => (share < 0.005 ? "<1%" : `${Math.round(100 * share)}%`);
const heading = (title, note) => h(".heading", h("h2", title), note && h("span.muted", note));

export function questionText(words, highlights, buzzedAt, heard) {
  const word = (text, index) => [
    h(highlights?.includes(index) ? "mark" : index >= (heard ?? Infinity) ? "span.muted" : "span", text),
    " ",
    index + 1 === buzzedAt && [h("span.buzzed", { title: "The buzz came here" }, icon("bolt")), " "],
  ];
  return words.length ? words.map(word) : h("span.muted", "Get ready…");
}

/** `plays` is who has the question: the `team`, the `player` with no guess, or the `computer`. */
export function guessPanel(advice, hasAutopilot, plays) {
  if (plays === "player") {
    return h(".card.guess.withheld", h("div", heading("You play alone"), h("p", "No guess this time")));
  }
  const title = plays === "computer" ? "The computer plays for you" : "Computer's guess";
  const verdict = advice?.autopilot ? "buzz" : "wait";
  return h(
    `.card.guess.${hasAutopilot ? verdict : plays === "computer" ? "handed-over" : ""}`,
    h("div", heading(title), h("p", { id: "guess" }, advice?.guess ?? "…")),
    hasAutopilot && h(".autopilot", h("span", "Autopilot"), h("b", verdict)),
  );
}

export function alternativesPanel(alternatives) {
  const row = ({ answer, confidence }) =>
    h("li", { "--share": confidence }, h("span", answer), h("b", percent(confidence)));
  return h(
    ".card",
    heading("Alternatives", "confidence"),
    alternatives ? h("ol", alternatives.map(row)) : h("p.muted", NOT_YET),
  );
}

export function evidencePanel(evidence) {
  const item = ({ answer, words, highlights }) =>
    h(
      "li",
      h("b", answer),
      h(
        "p",
        words.map((word, index) => [highlights?.includes(index) ? h("mark", word) : word, " "]),
      ),
    );
  return h(
    ".card",
    heading("Evidence", "similar past questions"),
    evidence ? h("ol", evidence.map(item)) : h("p.muted", NOT_YET),
  );
}

/** Scroll each passage to its first highlighted word, since only a few of its lines fit. */
export function revealHighlights(panel) {
  for (const passage of panel.querySelectorAll("li p")) {
    const first = passage.querySelector("mark");
    if (first) passage.scrollTop = first.offsetTop - 2;
  }
}
