// The kitchen in play. What is ready and who is free both come from the server.
import { capital, count, h, listed, onKey, part, toast } from "../dom.js";
import { icon } from "../icons.js";
import { watchDrag } from "./drag.js";

const STATUS_ICONS = { available: "grip", waiting: "lock", "in progress": "clock", done: "check" };

const keyOf = ({ order, subtask }) => `${order}/${subtask}`;

export const roundName = ({ number, of }, casual) =>
  !number ? "Practice" : `Round ${number}${casual ? "" : ` of ${of}`}`;

export function boardScreen(view, connection, signal) {
  let picked = null; // {order, subtask}

  function pick(task) {
    picked = task;
    page.update(view);
  }

  async function give(worker) {
    if (!picked) return toast("Pick a ready task first, then a worker.");
    const task = picked;
    pick(null);
    await connection.sendNext("assign", { worker, ...task });
    if (page.querySelector(":focus-visible")) (page.querySelector(".task:enabled") ?? nextTick).focus();
  }

  function taskButton(board, order, status, index) {
    const { name, typical } = board.recipe[index];
    const task = { order, subtask: name };
    const doer = board.workers.find(({ job }) => job?.order === order && job.subtask === name);
    const onclick = (event) => {
      pick(picked && keyOf(picked) === keyOf(task) ? null : task);
      if (!event.detail && picked) page.querySelector(".worker.free")?.focus(); // picked by keyboard
    };
    const drop = (target) => (target ? give(target.dataset.worker) : pick(null));
    const onpointerdown = (event) => status === "available" && watchDrag(event, ".worker", () => pick(task), drop);
    const attributes = { "data-key": keyOf(task), disabled: status !== "available" };
    return h(
      `button.task.hue-${index % 6}.${status.replace(" ", "-")}`,
      {
        ...attributes,
        "aria-label": `${name} order ${order}, ${status}, typically ${count(typical, "tick")}`,
        onclick,
        onpointerdown,
      },
      icon(STATUS_ICONS[status]),
      h("b", capital(name)),
      h("span", doer ? capital(doer.name) : status === "done" ? "done" : `~${count(typical, "tick")}`),
    );
  }

  function workerCard(board, { name, job, times }, index) {
    const hue = job && board.recipe.findIndex((step) => step.name === job.subtask) % 6;
    const elapsed = job && board.tick - job.started;
    const skill = (time, step) =>
      h(
        `span.skill.hue-${step % 6}.${time ? "known" : ""}`,
        h("span", capital(board.recipe[step].name)),
        h("b", time ?? "?"),
      );
    return h(
      `button.worker.${job ? "busy" : "free"}`,
      { "data-key": name, "data-worker": name, onclick: () => give(name) },
      h("span.who", h("span.emblem", icon("hat")), h("b", capital(name)), index < 9 && h("kbd", index + 1)),
      job
        ? h(
            `span.job.hue-${hue}`,
            { "--done": elapsed / (elapsed + job.ticks_left) },
            h("b", `${capital(job.subtask)} order ${job.order}`),
            h("span", `free in ${count(job.ticks_left, "tick")}`),
          )
        : h("span.job.empty", picked ? `${capital(picked.subtask)} order ${picked.order}?` : "Free"),
      h("span.skills", times.map(skill)),
    );
  }

  const banners = part(".banners", ({ number, tip, left, arrived }) => [
    !number && h("p.notice", "This round doesn't count. Drag a ready task onto a free worker, then press “Next tick”."),
    left.length > 0 && h("p.notice", `Your team has changed: you no longer have the ${listed(left)}.`),
    arrived.length > 0 && h("p.notice", `New in your team: the ${listed(arrived)}.`),
    tip && h("p.tip", icon("bulb"), h("span", h("b", "Tip: "), tip)),
  ]);
  const status = part(".status", (name, { tick, time_limit, served, total_orders }) => [
    h("h1", name),
    h(".meter", h("span", "Served"), h("b", served), h("span", `of ${total_orders}`)),
    h(".meter", h("span", "Tick"), h("b", { id: "tick" }, tick), h("span", `of ${time_limit}`)),
  ]);
  const orders = part(".orders", (board) =>
    board.orders.map(({ number, statuses }) =>
      h(
        `.ticket.${board.total_orders === 1 ? "sole" : ""}`,
        h("h3", `Order ${number}`),
        statuses.map((status, index) => taskButton(board, number, status, index)),
      ),
    ),
  );
  const workers = part(".workers", (board) => board.workers.map((worker, index) => workerCard(board, worker, index)));
  const queue = part("span.muted", (waiting) => waiting > 0 && `${waiting} more to come`);
  const advance = (kind) => {
    pick(null);
    connection.send(kind);
  };
  const nextTick = h("button.primary", { onclick: () => advance("tick") }, "Next tick", h("kbd", "N"));
  const skip = h(
    "button",
    { onclick: () => advance("skip"), title: "Until a worker finishes" },
    "Skip ahead",
    h("kbd", "S"),
  );
  const page = h(
    ".kitchen",
    { "--columns": Math.max(view.board.slots, view.board.workers.length) > 3 ? 4 : 3 },
    status,
    banners,
    h("section", h(".heading", h("h2", "Orders"), queue), orders),
    h("section", h(".heading", h("h2", "Workers"), h("span.muted", "Their times in ticks show once tried")), workers),
    h(".controls", skip, nextTick),
  );
  status.ariaLive = "polite";

  onKey(signal, ["n"], () => advance("tick"));
  onKey(signal, ["s"], () => advance("skip"));
  onKey(signal, ["escape"], () => pick(null));
  onKey(signal, [..."123456789"], (key) => view.board.workers[key - 1] && give(view.board.workers[key - 1].name));

  page.update = (latest) => {
    const { board, round, casual } = (view = latest);
    page.classList.toggle("picking", Boolean(picked));
    status.show(roundName(round, casual), board);
    banners.show(round);
    queue.show(board.total_orders - board.served - board.orders.length);
    orders.show(board); // not redrawn by a pick, which would take the task from under a finger
    for (const task of orders.querySelectorAll(".task"))
      task.ariaPressed = task.dataset.key === (picked && keyOf(picked));
    workers.show(board, picked);
  };
  return page;
}
