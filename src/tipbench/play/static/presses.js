// Presses that were meant for one screen, and would land on whatever came up next.
const RUN_MS = 800; // the longest pause in a run of taps

let run; // the last taps on a `.repeats` button: the button, its place and when

function ignore(event) {
  event.stopPropagation();
  event.preventDefault();
}

function ignoreSecondClick(event) {
  if (event.detail === 2 && event.target.closest("button:not(.repeats)")) ignore(event);
}

/** Once the button has gone, taps on its place do nothing until they pause. */
function ignoreExtraTaps(event) {
  if (!event.detail) return; // a key made this click
  const { clientX: x, clientY: y } = event;
  const isOnPlace = run && x >= run.place.left && x <= run.place.right && y >= run.place.top && y <= run.place.bottom;
  if (isOnPlace && !run.button.isConnected && performance.now() - run.time < RUN_MS) {
    run.time = performance.now();
    return ignore(event);
  }
  const button = event.target.closest("button.repeats");
  run = button && { button, place: button.getBoundingClientRect(), time: performance.now() };
}

function ignoreHeldEnter(event) {
  if (event.repeat && event.key === "Enter" && !event.target.matches("textarea")) ignore(event);
}

/** Call just before a screen is replaced. A slow reply may come as the next tap is on its way. */
export function leavingScreen() {
  if (run?.button.isConnected) run.time = performance.now();
}

export function ignoreStrayPresses() {
  document.addEventListener("click", ignoreExtraTaps, true);
  for (const type of ["click", "mousedown"]) document.addEventListener(type, ignoreSecondClick, true);
  document.addEventListener("keydown", ignoreHeldEnter, true);
}
