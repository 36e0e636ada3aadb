// A trial: the case, the help and the answer, in the same places whatever the arm shows.
import { capital, fill, form, h, onKey, part } from "../dom.js";
import { icon } from "../icons.js";
import { pause } from "../request.js";
import { keepDraft } from "../resume.js";

const PATIENCE_MS = 20000;
const SHORT_OPTION = 24; // characters. With a longer one, each option gets a line of its own.
const SURENESS = ["Guessing", "Slightly", "Fairly", "Very", "Certain"];

export function trialScreen(_, connection, signal) {
  let drawn, turn, loading;
  const status = part(".status", ({ practice, number, of }) => [
    h("h1", `${practice ? "Practice" : "Case"} ${number} of ${of}`),
    h("progress", { max: of, value: number - 1, "aria-hidden": true }),
  ]);
  const subject = h("section.card.case", { "aria-label": "The case", tabindex: -1 });
  const help = h("section.card.help", { "aria-label": "Help", tabindex: -1 });
  const reply = h("section.card.reply", { "aria-label": "Your answer" });
  const page = h(".trial", status, subject, help, reply);

  /** Nobody can answer before the pictures are there, or again while their answer is on its way. */
  const isBusy = () => loading.size > 0 || connection.pending.length > 0;
  const showBusy = () => (reply.querySelector("button").ariaDisabled = isBusy());
  const send = (...move) => isBusy() || connection.send(...move);

  function picture({ name, alt }) {
    const [frame, awaited] = [h(".picture", h("p.muted", "Loading the picture…")), loading];
    const path = `api/image/${turn}-${name}`;
    awaited.add(frame);
    fetchImage(path, connection.key, () => awaited === loading && !signal.aborted).then((src) => {
      fill(frame, src && h("img", { src, alt }));
      awaited.delete(frame);
      showBusy();
    });
    return frame;
  }

  page.update = ({ scene, trial }) => {
    if (scene !== drawn) {
      const isNewCase = turn !== scene.split(" ")[0];
      [drawn, turn] = [scene, scene.split(" ")[0]];
      status.show(trial);
      if (isNewCase) {
        loading = new Set();
        fill(subject, caseParts(trial, picture));
      }
      if (isNewCase || trial.step !== "feedback") fill(help, helpParts(trial, picture));
      const asks = trial.step === "first" || trial.step === "final";
      fill(reply, asks ? keepDraft(answerForm(trial, send), connection, scene) : outcome(trial, send));
      if (isNewCase) scrollTo(0, 0);
      const news = trial.feedback ? reply.querySelector("button") : isNewCase ? subject : help;
      news.focus({ preventScroll: true });
      if (!isNewCase) (trial.feedback ? reply : help).scrollIntoView({ block: "nearest" });
    }
    showBusy();
  };

  // A number picks an option, or a level of confidence once the focus is there.
  onKey(signal, [..."123456789"], (key) => {
    const group = document.activeElement.closest("fieldset") ?? reply.querySelector("fieldset");
    const input = group?.querySelectorAll("input")[key - 1];
    input?.click();
    input?.focus();
  });
  const onEnter = (event) => {
    if (event.key !== "Enter" || event.target.closest("dialog, header")) return;
    event.preventDefault();
    if (!event.repeat) reply.querySelector("button").click();
  };
  document.addEventListener("keydown", onEnter, { signal });
  return page;
}

const caseParts = ({ text, image, facts }, picture) => [
  text ? h("p.prose", text) : null,
  image && picture(image),
  facts.length > 0 &&
    h(
      "table.facts",
      facts.map(([name, value]) => h("tr", h("th", { scope: "row" }, capital(name)), h("td.prose", value))),
    ),
];

function helpParts({ step, adviser, options, advice, confidence, explanations, handed_over }, picture) {
  const parts = [
    advice !== null && h("p.advice", `${capital(adviser)} says: `, h("b", options[advice])),
    confidence !== null && h("p", "Its confidence: ", h("b", `${Math.round(100 * confidence)}%`)),
    ...explanations.map(({ name, text, image }) =>
      h("div", h("h3", capital(name.replaceAll("_", " "))), image ? picture(image) : h("p.prose", text)),
    ),
    handed_over && h("p.advice", `${capital(adviser)} decides this case for you.`),
  ].filter(Boolean);
  const nothing = step === "first" ? "First answer on your own." : "There is no help for this case.";
  return [h("h2.eyebrow", "Help"), parts.length ? parts : h("p.muted", nothing)];
}

function radios(selector, name, legend, labels) {
  const radio = (label, value) =>
    h(
      "label.option",
      h("input", { type: "radio", name, value, required: true }),
      h("span", label),
      value < 9 && h("kbd", { "aria-hidden": true }, value + 1),
    );
  return h(`fieldset${selector}`, h("legend", legend), h("div", labels.map(radio)));
}

function answerForm({ step, question, options, own, ask_confidence }, send) {
  const submit = (data) =>
    send("answer", { option: Number(data.get("option")), confidence: ask_confidence ? 1 + Number(data.get("sure")) : null });
  const reminder = own === null ? null : h("p.muted.small", "Your first answer was ", h("b", options[own]), ".");
  const label = step === "first" ? "Submit first answer" : own === null ? "Submit answer" : "Submit final answer";
  return form(
    ".stack",
    submit,
    radios(options.some((option) => option.length > SHORT_OPTION) ? ".choices.long" : ".choices", "option", question, options),
    ask_confidence && radios(".sureness", "sure", "How sure are you?", SURENESS),
    h("button.primary", label, h("kbd", { "aria-hidden": true }, "Enter")),
    reminder,
  );
}

function outcome({ feedback, question, options, adviser, handed_over }, send) {
  const whose = handed_over ? `${capital(adviser)}'s` : "Your";
  return form(
    ".stack",
    () => send("continue"),
    h("h3", question),
    feedback
      ? h(
          `p.outcome.${feedback.right ? "good" : "bad"}`,
          { id: "outcome" },
          icon(feedback.right ? "check" : "cross"),
          h("span", `${whose} answer was ${feedback.right ? "right" : "wrong"}. The right answer is `, h("b", options[feedback.answer]), "."),
        )
      : h("p.muted", { id: "outcome" }, `${capital(adviser)} has answered for you.`),
    h("button.primary", { "aria-describedby": "outcome" }, "Continue", h("kbd", { "aria-hidden": true }, "Enter")),
  );
}

/** An image needs the participant's key, so it has no address of its own. Resolves to nothing once it isn't wanted. */
async function fetchImage(path, key, isWanted) {
  for (let patience = PATIENCE_MS; isWanted(); await pause()) {
    try {
      const response = await fetch(path, { headers: { Authorization: `Bearer ${key}` }, signal: AbortSignal.timeout(patience) });
      if (!response.ok) continue;
      const [reader, blob] = [new FileReader(), await response.blob()];
      return await new Promise((resolve) => {
        reader.onload = () => resolve(reader.result);
        reader.readAsDataURL(blob);
      });
    } catch (error) {
      if (error.name === "TimeoutError") patience *= 2; // a large image on a slow network must get through in the end
    }
  }
}
