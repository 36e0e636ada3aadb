// The kitchen in play. What is ready and who is free both come from the server.
import { h, listed, onKey, part, toast } from "../dom.js";
import { icon } from "../icons.js";
import { keyOf, ticket, workerCard } from "./cards.js";
import { watchDrag } from "./drag.js";

const tipBox = ([first, second]) =>
  second
    ? h("p.tip.pair", icon("bulb"), h("span", h("b", "Tips: "), h("span", first), " ", h("span", second)))
    : h("p.tip", icon("bulb"), h("span", h("b", "Tip: "), first));

const TIP_NEWS = {
  new: "You have a new tip.",
  changed: "Your advice has changed since the last round.",
  withdrawn: "Your tip has been withdrawn: there is none this round.",
};

export const roundName = ({ number, of }, casual) =>
  !number ? "Practice" : `Round ${number}${casual ? "" : ` of ${of}`}`;

export function boardScreen(view, connection, signal) {
  let picked = null; // {order, subtask}
  let usesKeys = true;
  const readyTasks = () => [...page.querySelectorAll(".task:enabled")];

  function pick(task) {
    picked = task;
    page.update(view);
  }

  function give(worker) {
    if (!picked) return toast("Pick a ready task first, then a worker.");
    const task = picked;
    picked = null;
    if (document.activeElement.matches(".worker")) document.activeElement.blur();
    connection.send("assign", { worker, ...task });
  }

  function advance(kind) {
    picked = null;
    connection.send(kind);
  }

  const handlers = (task) => ({
    onclick: (event) => {
      pick(picked && keyOf(picked) === keyOf(task) ? null : task);
      if (!event.detail && picked) page.querySelector(".worker.free")?.focus(); // picked by keyboard
    },
    onpointerdown: (event) => {
      const drop = (target) => (target ? give(target.dataset.worker) : pick(null));
      watchDrag(event, ".worker", () => pick(task), drop);
    },
  });

  // The tip's place is kept whether or not there is one, so that every arm has the same board.
  const advice = part(".tip-place", (text) => text && tipBox(text.split("\n")));
  const banners = part(".banners", ({ number, left, arrived, tip_news }) => {
    const news = [
      !number && "This round doesn't count. Drag a ready task onto a free worker, then press “Next tick”.",
      TIP_NEWS[tip_news],
      left.length > 0 && `Your team has changed: you no longer have the ${listed(left)}.`,
      arrived.length > 0 && `New in your team: the ${listed(arrived)}.`,
    ].filter(Boolean);
    return news.length > 0 && h("p.notice", news.join(" "));
  });
  const status = part(".status", (name, { tick, time_limit, served, total_orders }, presses) => [
    h("h1", name),
    h(".meter", h("span", "Served"), h("b", served), h("span", `of ${total_orders}`)),
    h(
      ".meter",
      h("span", "Tick"),
      h("b", { id: "tick" }, tick),
      presses > 0 ? h("span.presses", { title: "Presses on their way" }, `+${presses}…`) : h("span", `of ${time_limit}`),
    ),
  ]);
  const orders = part(".orders", (board, sent) => board.orders.map((order) => ticket(board, sent, order, handlers)));
  const workers = part(".workers", (board, sent) =>
    board.workers.map(({ name }, index) => workerCard(board, sent, picked, index, () => give(name))),
  );
  const queue = part("span.muted", (waiting) => waiting > 0 && `${waiting} more to come`);
  const nextTick = h("button.primary.repeats", { onclick: () => advance("tick") }, "Next tick", h("kbd", "N"));
  const skip = h(
    "button.repeats",
    { onclick: () => advance("skip"), title: "Until a worker finishes" },
    "Skip ahead",
    h("kbd", "S"),
  );
  const page = h(
    ".kitchen",
    { "--columns": Math.max(view.board.slots, view.board.workers.length) > 3 ? 4 : 3 },
    status,
    view.round.number > 0 && advice,
    banners,
    h(".controls", skip, nextTick), // before the tasks, so that one Tab leads from the clock to a ready one
    h(
      ".floor",
      h("section", h(".heading", h("h2", "Orders"), queue), orders),
      h("section", h(".heading", h("h2", "Workers"), h("span.muted", "Their times in ticks show once tried")), workers),
    ),
  );
  status.ariaLive = "polite";

  const shortcut = (kind) => () => {
    if (!page.querySelector(".task:focus")) document.activeElement.blur();
    advance(kind);
  };
  onKey(signal, ["n"], shortcut("tick"));
  onKey(signal, ["s"], shortcut("skip"));
  onKey(signal, ["escape"], () => pick(null));
  onKey(signal, [..."123456789"], (key) => view.board.workers[key - 1] && give(view.board.workers[key - 1].name));
  onKey(signal, ["arrowleft", "arrowright"], (key) => {
    const tasks = readyTasks();
    const place = tasks.indexOf(document.activeElement);
    tasks.at(key === "ArrowLeft" ? Math.max(place, 0) - 1 : (place + 1) % tasks.length)?.focus();
  });
  for (const type of ["keydown", "pointerdown"]) {
    document.addEventListener(type, () => (usesKeys = type === "keydown"), { capture: true, signal });
  }

  page.update = (latest) => {
    const { board, round, casual } = (view = latest);
    const sent = connection.pending.filter(({ kind }) => kind === "assign");
    page.classList.toggle("picking", Boolean(picked));
    status.show(roundName(round, casual), board, connection.pending.length - sent.length);
    advice.show(round.tip);
    banners.show(round);
    queue.show(board.total_orders - board.served - board.orders.length);
    orders.show(board, sent); // not redrawn by a pick, which would take the task from under a finger
    for (const task of orders.querySelectorAll(".task"))
      task.ariaPressed = task.dataset.key === (picked && keyOf(picked));
    workers.show(board, sent, picked);
    if (usesKeys && document.activeElement.matches("body, main")) readyTasks()[0]?.focus({ preventScroll: true });
  };
  return page;
}
