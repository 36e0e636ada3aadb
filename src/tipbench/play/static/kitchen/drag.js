// Dragging by pointer events, which unlike HTML's drag and drop also work by touch.
const DRAG_PIXELS = 6;

/** Call on pointerdown. Once the pointer has moved, `onStart` runs, and `onDrop` gets the target it ends on, if any. */
export function watchDrag(down, targets, onStart, onDrop) {
  if (down.button !== 0) return;
  const source = down.currentTarget;
  const listeners = new AbortController();
  const targetAt = (event) => document.elementFromPoint(event.clientX, event.clientY)?.closest(targets);
  let ghost, hovered;

  function move(event) {
    if (!ghost) {
      if (Math.hypot(event.clientX - down.clientX, event.clientY - down.clientY) < DRAG_PIXELS) return;
      ghost = document.body.appendChild(source.cloneNode(true));
      ghost.classList.add("ghost");
      ghost.style.width = `${source.offsetWidth}px`;
      onStart();
    }
    Object.assign(ghost.style, { left: `${event.clientX}px`, top: `${event.clientY}px` });
    hovered?.classList.remove("hovered");
    (hovered = targetAt(event))?.classList.add("hovered");
  }

  function end(event) {
    listeners.abort();
    ghost?.remove();
    hovered?.classList.remove("hovered");
    if (ghost) onDrop(event.type === "pointerup" ? targetAt(event) : null);
  }

  for (const [type, listener] of Object.entries({ pointermove: move, pointerup: end, pointercancel: end })) {
    document.addEventListener(type, listener, { signal: listeners.signal });
  }
}
