// The part of the run that all charts show, and the ways to move it.

/** The room left of every chart for its scale, in pixels. */
const GUTTER = 44;
const TICK_STEPS = [1, 5, 15, 30, 60, 120, 300, 600, 900, 1800, 3600, 7200, 10800, 21600, 43200, 86400];
const SHORTEST_SPAN = 20;
/** A pointer that moves further than this many pixels drags, and does not select. */
const SLOP = 5;

class Axis {
  /** @param {HTMLElement} plot @param {() => void} changed */
  constructor(plot, duration, changed) {
    Object.assign(this, { plot, duration, changed, from: 0, to: duration, width: 1 });
  }

  get span() { return this.to - this.from; }
  measure() { this.width = Math.max(1, this.plot.clientWidth - GUTTER); }
  x(time) { return GUTTER + ((time - this.from) / this.span) * this.width; }
  timeAt(clientX) {
    return this.from + clamp((clientX - this.plot.getBoundingClientRect().left - GUTTER) / this.width, 0, 1) * this.span;
  }

  show(from, span) {
    span = Math.min(this.duration, Math.max(span, SHORTEST_SPAN));
    this.from = clamp(from, 0, this.duration - span);
    this.to = this.from + span;
    this.changed();
  }

  pan(share) { this.show(this.from + share * this.span, this.span); }

  zoom(factor, around) {
    const span = Math.max(this.span / factor, SHORTEST_SPAN);
    this.show(around - ((around - this.from) * span) / this.span, span);
  }

  reveal(time) {
    if (time < this.from || time > this.to) this.show(time - this.span / 2, this.span);
  }

  ticks() {
    const least = (this.span / this.width) * 76;
    const step = TICK_STEPS.find((step) => step >= least) ?? 86400 * roundUp(least / 86400);
    const first = Math.ceil(this.from / step);
    return Array.from({ length: Math.floor(this.to / step) - first + 1 }, (_, index) => (first + index) * step);
  }

  /** Drags and pinches. The plain wheel and vertical swipes are left to scroll the page. */
  listen(select, hover) {
    const pointers = new Map();
    let travel = 0;
    this.plot.addEventListener("pointerdown", (event) => {
      if (event.button !== 0 || event.target.tagName !== "CANVAS") return;
      travel = pointers.size ? Infinity : 0;
      pointers.set(event.pointerId, event.clientX);
      event.target.setPointerCapture(event.pointerId);
    });
    this.plot.addEventListener("pointermove", (event) => {
      if (!pointers.has(event.pointerId)) return hover(event.target.tagName === "CANVAS" ? event : null);
      const before = pointers.get(event.pointerId), now = event.clientX;
      const other = [...pointers].find(([id]) => id !== event.pointerId)?.[1];
      pointers.set(event.pointerId, now);
      travel += Math.abs(now - before);
      if (other === undefined) return travel > SLOP && this.pan((before - now) / this.width);
      // Fingers are reported one at a time, so the other one holds its moment in place.
      const [from, to] = [before, now].map((x) => Math.abs(x - other));
      if (Math.min(from, to) > SLOP) this.zoom(to / from, this.timeAt(other));
    });
    this.plot.addEventListener("pointerup", (event) => pointers.delete(event.pointerId) && travel <= SLOP && select(event));
    this.plot.addEventListener("pointercancel", (event) => pointers.delete(event.pointerId));
    this.plot.addEventListener("pointerleave", () => hover(null));
    this.plot.addEventListener("wheel", (event) => this.turn(event), { passive: false });
  }

  /** A trackpad's pinch arrives as a wheel with Ctrl held. @param {WheelEvent} event */
  turn(event) {
    const zooms = event.ctrlKey || event.metaKey;
    if (!zooms && Math.abs(event.deltaX) <= Math.abs(event.deltaY)) return;
    event.preventDefault();
    if (zooms) this.zoom(Math.exp(-clamp(event.deltaY, -40, 40) / 100), this.timeAt(event.clientX));
    else this.pan(event.deltaX / this.width);
  }
}

/** To 1, 2 or 5 times a power of ten. */
function roundUp(value) {
  const power = 10 ** Math.floor(Math.log10(value));
  return power * [1, 2, 5, 10].find((digit) => digit * power >= value);
}
