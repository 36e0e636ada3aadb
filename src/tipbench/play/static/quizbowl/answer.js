// The answer box, with completions from the server.
import { request } from "../connection.js";
import { fill, form, h } from "../dom.js";

const SEND_MARGIN_SECONDS = 0.6;

export function answerBox(connection, guess, timer) {
  let options = [];
  let active = -1;
  const list = h("ul.completions", { id: "completions", role: "listbox" });
  const send = (text) => text.trim() && box.isConnected && connection.send("answer", { text });

  function showOptions() {
    const option = (text, index) =>
      h(
        "li",
        { id: `option-${index}`, role: "option", "aria-selected": index === active, onclick: () => send(text) },
        text,
      );
    fill(list, options.map(option));
    input.ariaExpanded = options.length > 0;
    input.setAttribute("aria-activedescendant", active < 0 ? "" : `option-${active}`);
  }

  async function oninput() {
    const typed = input.value;
    active = -1;
    const { answers = [] } = await request(`completions?typed=${encodeURIComponent(typed)}`, connection.key);
    if (typed !== input.value) return;
    options = answers;
    showOptions();
  }

  function onkeydown(event) {
    const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
    if (!step || !options.length) return;
    event.preventDefault();
    active = (Math.max(active, step < 0 ? 0 : -1) + step + options.length) % options.length;
    input.value = options[active];
    showOptions();
  }

  const input = h("input", {
    type: "text",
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
  const box = form(
    ".answer",
    () => send(input.value),
    h(".entry", input, h("button.primary", "Answer")),
    list,
    guess && h("button.take", { type: "button", onclick: () => send(guess) }, `Answer “${guess}”`),
  );

  // Whatever has been typed goes in just before the time is up. Each view says afresh how long that is.
  let deadline;
  box.update = (latest) => {
    clearTimeout(deadline);
    const lastMoment = () => document.getElementById("offline").hidden && send(input.value);
    if (latest) deadline = setTimeout(lastMoment, 1000 * (latest.left - SEND_MARGIN_SECONDS));
  };
  box.update(timer);
  box.focus = () => input.focus();
  return box;
}
