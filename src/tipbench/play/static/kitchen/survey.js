// The closing survey. Nothing is chosen beforehand, so that the page suggests no vote.
import { capital, form, h } from "../dom.js";
import { keepDraft } from "../resume.js";

const often = (times) => ["never", "once", "twice"][times] ?? `${times} times`;

function ballotFields({ general, workers, subtasks, times }) {
  const radio = (value) => h("input", { type: "radio", name: "vote", value, required: true });
  const specific = radio("");
  const blank = (name, prompt, values, text = capital) =>
    h(
      "select",
      { name, "aria-label": prompt, onchange: () => (specific.checked = true) },
      h("option", { value: "" }, prompt),
      values.map((value) => h("option", { value }, text(value))),
    );
  const blanks = [
    blank("worker", "Who?", workers),
    blank("subtask", "Which task?", subtasks),
    blank("times", "How often?", times, (n) => capital(often(n))),
  ];
  return h(
    "fieldset",
    { onchange: () => blanks.forEach((select) => (select.required = specific.checked)) },
    h("legend", "Which one tip would most help someone about to play your last round?"),
    general.map(({ tip, text }) => h("label.option", radio(tip), text)),
    h("label.option", specific, "One worker should do one task a set number of times in the round:"),
    h(".blanks", blanks),
  );
}

export function surveyScreen({ ballot, max_comment }, connection) {
  const comment = (name, label) => h("label.field", label, h("textarea", { name, rows: 3, maxlength: max_comment }));
  const submit = (data) =>
    connection.send("survey", {
      vote: ballot ? data.get("vote") || ["worker", "subtask", "times"].map((name) => data.get(name)).join(":") : "",
      strategy: data.get("strategy"),
      comments: data.get("comments"),
    });
  const page = h(
    ".page",
    h("p.eyebrow", "Last step"),
    h("h1", "A few questions"),
    form(
      ".card.stack",
      submit,
      ballot && ballotFields(ballot),
      comment("strategy", "What was your strategy? (optional)"),
      comment("comments", "Anything else you'd like to tell us? (optional)"),
      h("button.primary", "Finish"),
    ),
  );
  keepDraft(page.querySelector("form"), connection, "survey");
  page.querySelector("fieldset")?.dispatchEvent(new Event("change"));
  return page;
}
