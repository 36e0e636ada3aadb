// A study's first and last screens: consent, and the completion code.
import { copyButton, h, joinForm, money, part, score } from "./dom.js";
import { icon } from "./icons.js";
import { linkId } from "./identity.js";
import { forgetDraft } from "./resume.js";

/** A researcher's plain text, in which an empty line starts a paragraph. */
export const paragraphs = (text) =>
  h(
    ".card.consent",
    text
      .trim()
      .split(/\n\s*\n/)
      .map((paragraph) => h("p", paragraph)),
  );

export function consentScreen({ title, consent }, join, notice) {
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
    notice && h("p.notice", notice),
    consent ? paragraphs(consent) : null,
    start,
  );
}

export const figures = (...pairs) =>
  h(
    ".figures",
    pairs.filter(Boolean).map(([value, label]) => h(".figure", h("b", value), h("span", label))),
  );

function codeCard(code, url) {
  const shown = h("output.code", code);
  return h(
    ".card.stack",
    h("p", "Your completion code is"),
    shown,
    h(
      ".actions",
      copyButton(shown, "Copy the code"),
      url ? h("a.button.primary", { href: url, target: "_top" }, "Complete the study") : null,
    ),
    h("p.muted.small", "Enter it on the site that sent you here. Everything is saved, so you may then close this page."),
  );
}

export function doneScreen({ casual, totals, earned, currency }, connection) {
  forgetDraft(connection);
  const page = part(".page.centred", (code, url) => [
    h(".emblem.good", icon("check")),
    h("h1", casual ? "That's the game" : "Thank you for taking part"),
    !casual && codeCard(code, url),
    (totals || earned > 0) &&
      figures(
        totals && [score(totals.points), "points"],
        totals && [`${totals.right} of ${totals.played}`, "answered right"],
        earned > 0 && [money(earned, currency), "earned"],
      ),
    casual && h("button.primary", { onclick: connection.leave }, "Back to the games"),
  ]);
  page.update = (view) => page.show(view.code, view.completion_url); // the researcher may correct them
  return page;
}

export const rule = (name, title, ...text) =>
  h("li.rule", h(".emblem", icon(name)), h("div", h("h3", title), h("p", text)));
