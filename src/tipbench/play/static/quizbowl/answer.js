// The answer box. The server gets each draft, offers completions for it, and judges the last if the time runs out.
import { fill, form, h, part } from "../dom.js";
import { draftSlot, keepDraft } from "../resume.js";
import { request } from "../request.js";

/** It opens as the buzzer is pressed, so that no letter is lost. `step` is the player's once the buzz has arrived. */
export function answerBox(connection, step, signal) {
  let options = [];
  let active = -1;
  let hasBuzzed = false; // by the server's word
  let isTypedHere = false; // and not since in another tab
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
    if (drafting || !hasBuzzed) return;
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
  const take = part(
    ".take",
    (guess) => guess && h("button", { type: "button", onclick: () => choose(guess) }, `Answer “${guess}”`),
  );
  const box = form(".answer", () => choose(input.value), h(".entry", input, h("button.primary", "Answer")), list, take);
  keepDraft(box, connection, `answer ${step}`);
  for (const type of ["input", "change"]) box.addEventListener(type, () => (isTypedHere = true));
  addEventListener("storage", ({ key }) => key === draftSlot(connection) && (isTypedHere = false), { signal });

  /** Only the tab that was typed in sends its text. If none was, the server judges its last draft. */
  function timeUp() {
    if (isTypedHere) send(input.value);
    input.readOnly = true;
  }

  box.open = () => input.focus();
  /** Each view says afresh how much time is left. */
  box.update = ({ room, advice }) => {
    take.show(advice?.guess);
    if (!room.answering) return;
    const isFirst = !hasBuzzed;
    hasBuzzed = true;
    if (isFirst && input.value) sendDraft();
    clearTimeout(deadline);
    if (room.timer) deadline = setTimeout(timeUp, 1000 * room.timer.left);
  };
  return box;
}
