// The first and last screens: consent or the casual menu, and the completion code.
import { capital, count, fill, form, h, money, score, toast } from "./dom.js";
import { icon } from "./icons.js";
import { isPreview, linkId } from "./identity.js";

/** A form that joins once, however often it is submitted, and shows the server's objection. */
function joinForm(selector, join, details, ...children) {
  const objection = h("p.error", { role: "alert" });
  let joining = false;
  const submit = async (data) => {
    if (joining) return;
    joining = true;
    fill(objection, await join(details(data)));
    joining = false;
  };
  return form(selector, submit, children, objection);
}

export function consentScreen({ title, consent }, join) {
  const details = (data) => ({ participant: linkId || data.get("id").trim(), agreed: data.has("agreed") });
  const id = h("input", { type: "text", name: "id", required: true, maxlength: 200, autocomplete: "off" });
  const agreement = h("input", { type: "checkbox", name: "agreed", required: true });
  const start = joinForm(
    ".card.stack",
    join,
    details,
    linkId ? h("p.muted", "Participant ID: ", h("b", linkId)) : h("label.field", "Your participant ID", id),
    consent ? h("label.option", agreement, "I have read the above, and I agree to take part.") : null,
    h("button.primary", "Begin"),
    consent ? h("p.muted.small", "If you don't agree, just close this page. Nothing has been recorded.") : null,
  );
  return h(
    ".page",
    h("p.eyebrow", "Welcome"),
    h("h1", title),
    consent
      ? h(
          ".card.consent",
          consent
            .trim()
            .split(/\n\s*\n/)
            .map((paragraph) => h("p", paragraph)),
        )
      : null,
    isPreview ? h("p.notice", "This is a preview. Accept the task to take part.") : start,
  );
}

const select = (label, name, options) =>
  h(
    "label.field",
    label,
    h(
      "select",
      { name },
      options.map(([value, text]) => h("option", { value }, text)),
    ),
  );

export function menuScreen({ menu }, join) {
  const kitchens = menu.filter((item) => item.game === "kitchen");
  const quizbowl = menu.find((item) => item.game === "quizbowl");
  const kitchen = joinForm(
    ".card.stack.game",
    join,
    (data) => ({ study: data.get("study"), arm: data.get("arm") ?? "control" }),
    h(".emblem", icon("burger")),
    h("h2", "The kitchen"),
    h("p", "Schedule a small team to get the orders out fast. Then see your schedule beside the best one possible."),
    select(
      "Kitchen",
      "study",
      kitchens.map((item) => [item.study, `${capital(item.name)}, ${count(item.workers.length, "worker")}`]),
    ),
    kitchens[0].arms.includes("tip") &&
      select("Advice", "arm", [
        ["control", "No tip"],
        ["tip", "The paper's tip"],
      ]),
    h("button.primary", "Run the kitchen"),
  );
  const quiz = joinForm(
    ".card.stack.game",
    join,
    (data) => ({ study: quizbowl.study, arm: data.get("arm") }),
    h(".emblem.alternate", icon("bolt")),
    h("h2", "Quizbowl"),
    h("p", "Answer trivia with a computer for a teammate. A selector learns which of its explanations help you."),
    select(
      "Selector",
      "arm",
      quizbowl.arms.map((name) => [name, name]),
    ),
    h(
      "p.muted.small",
      `${count(quizbowl.questions, "question")}, after practice. `,
      quizbowl.demo && "The demonstration questions are model-written.",
    ),
    h("button.primary", "Play Quizbowl"),
  );
  return h(
    ".page.wide",
    h("h1", "Take the advice, or leave it"),
    h("p.lead", "These are the two games that the benchmark's simulated people play. Try them yourself."),
    h(".games", kitchen, quiz),
    h(
      "p.muted.small",
      "To run a study with consent, random assignment and logs: ",
      h("code", "tipbench play --study FILE"),
    ),
  );
}

export const figures = (...pairs) =>
  h(
    ".figures",
    pairs.filter(Boolean).map(([value, label]) => h(".figure", h("b", value), h("span", label))),
  );

export function doneScreen(view, connection) {
  const code = h("output.code", view.code);
  const copy = async () => {
    getSelection().selectAllChildren(code);
    await navigator.clipboard?.writeText(view.code).then(
      () => toast("Copied."),
      () => {},
    );
  };
  const { totals } = view;
  return h(
    ".page.centred",
    h(".emblem.good", icon("check")),
    h("h1", view.casual ? "That's the game" : "Thank you for taking part"),
    (totals || view.earned > 0) &&
      figures(
        totals && [score(totals.points), "points"],
        totals && [`${totals.right} of ${totals.played}`, "answered right"],
        view.earned > 0 && [money(view.earned, view.currency), "earned"],
      ),
    view.casual
      ? h("button.primary", { onclick: connection.leave }, "Back to the games")
      : h(
          ".card.stack",
          h("p", "Your completion code is"),
          code,
          h(
            ".actions",
            h("button", { onclick: copy }, "Copy the code"),
            view.completion_url
              ? h("a.button.primary", { href: view.completion_url, target: "_top" }, "Complete the study")
              : null,
          ),
          h(
            "p.muted.small",
            "Enter it on the site that sent you here. Everything is saved, so you may then close this page.",
          ),
        ),
  );
}

export const rule = (name, title, ...text) =>
  h("li.rule", h(".emblem", icon(name)), h("div", h("h3", title), h("p", text)));
