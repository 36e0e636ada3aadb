// Coming back: a participant's own link into the study from any browser, and forms that outlast a reload.
import { copyButton, h } from "./dom.js";

function linkAndAdvice(link) {
  const shown = h("output.link", link);
  return [
    h("p", "It takes you back to your place in another browser or device. It is yours alone, so don't share it."),
    shown,
    copyButton(shown, "Copy the link"),
  ];
}

export const resumeCard = (link) =>
  link && h(".card.stack.resume", h("h3", "Save your resume link"), linkAndAdvice(link));

export function showResumeLink(link) {
  document.getElementById("screen").focus({ preventScroll: true }); // where the keys go once it has closed
  const dialog = h(
    "dialog.card.resume",
    { onclose: () => dialog.remove() },
    h(".stack", h("h2", "Your resume link"), linkAndAdvice(link), h("button.primary", { onclick: () => dialog.close() }, "Close")),
  );
  document.body.appendChild(dialog).showModal();
}

export const draftSlot = (connection) => `tipbench-draft/${connection.key.slice(0, 12)}`;

/** Fill `form` from its draft, and keep that up to date. A participant has one, which belongs to the form `name`. */
export function keepDraft(form, connection, name) {
  const draft = JSON.parse(localStorage.getItem(draftSlot(connection)));
  for (const [field, value] of draft?.name === name ? draft.fields : []) {
    for (const input of form.querySelectorAll(`[name="${field}"]`)) {
      if (input.type === "radio") input.checked = input.value === value;
      else input.value = value;
    }
  }
  const save = () =>
    localStorage.setItem(draftSlot(connection), JSON.stringify({ name, fields: [...new FormData(form)] }));
  for (const type of ["input", "change"]) form.addEventListener(type, save);
  return form;
}

export const forgetDraft = (connection) => localStorage.removeItem(draftSlot(connection));
