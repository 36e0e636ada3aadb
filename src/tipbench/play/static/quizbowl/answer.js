// The answer box. The server gets each draft, offers completions for it, and judges the last if the time runs out.
import { fill, form, h } from "../dom.js";
import { keepDraft } from "../resume.js";
import { request } from "../request.js";

export function answerBox(connection, { step, advice }) {
  let options = [];
  let active = -1;
  let drafting, deadline;
  const list = h("ul.completions", { id: "completions", role: "listbox" });

  /** The box then stays as it was, until the verdict comes. */
  function send(text) {
    if (input.readOnly || !box.isConnected) return;
    Object.assign(input, { value: text, readOnly: true });
    connection.send("answer", { text });
  }

  function choose(text) {
    if (input.readOnly || !text.trim()) return;
    box.isChosen = true;
    send(text);
  }

  function showOptions() {
    const selected = options.length === 1 ? 0 : active; // the server takes a sole completion
    const option = (text, index) =>
      h(
        "li",
        { id: `option-${index}`, role: "option", "aria-selected": index === selected, onclick: () => choose(text) },
        text,
      );
    fill(list, options.map(option));
    input.ariaExpanded = options.length > 0;
    input.setAttribute("aria-activedescendant", selected < 0 ? "" : `option-${selected}`);
  }

  /** One at a time, so that an older draft can't arrive after a newer one. */
  async function sendDraft() {
    if (drafting) return;
    drafting = true;
    for (let text; text !== input.value && box.isConnected; ) {
      text = input.value;
      const { answers = [] } = await request("draft", connection.key, { step, text });
      if (text === input.value && active < 0) options = answers;
    }
    drafting = false;
    showOptions();
  }

  function onkeydown(event) {
    const move = { ArrowDown: 1, ArrowUp: -1 }[event.key];
    if (!move || !options.length || input.readOnly) return;
    event.preventDefault();
    active = (Math.max(active, move < 0 ? 0 : -1) + move + options.length) % options.length;
    input.value = options[active];
    input.dispatchEvent(new Event("change", { bubbles: true }));
    showOptions();
    sendDraft();
  }

  function oninput() {
    active = -1;
    sendDraft();
  }

  const input = h("input", {
    type: "text",
    name: "answer",
    role: "combobox",
    maxlength: 200,
    placeholder: "Type your answer",
    autocomplete: "off",
    spellcheck: "false",
    "aria-label": "Your answer",
    "aria-controls": "completions",
    "aria-expanded": false,
    oninput,
    onkeydown,
  });
  const guess = advice?.guess;
  const box = form(
    ".answer",
    () => choose(input.value),
    h(".entry", input, h("button.primary", "Answer")),
    list,
    guess && h("button.take", { type: "button", onclick: () => choose(guess) }, `Answer “${guess}”`),
  );
  keepDraft(box, connection, `answer ${step}`);

  box.open = () => {
    input.focus();
    if (input.value) sendDraft();
  };
  // Whatever has been typed goes in when the time is up. Each view says afresh how long that is.
  box.update = (timer) => {
    clearTimeout(deadline);
    if (timer) deadline = setTimeout(() => send(input.value), 1000 * timer.left);
  };
  return box;
}
