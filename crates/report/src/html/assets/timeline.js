// Ties the charts, the lanes and the details to the chosen run, resource, moment and instance.

const KEYS = {
  "+": "in", "=": "in", "-": "out", 0: "whole", ArrowLeft: "earlier", ArrowRight: "later",
  ",": "previous", ".": "next", ArrowUp: "above", ArrowDown: "below", Escape: "clear",
};

class Timeline {
  /** @type {?number} */ time = null;
  /** @type {?Lane} */ lane = null;

  /** @param {Run[]} runs */
  constructor(runs) {
    const redraw = () => (this.frame ??= requestAnimationFrame(() => this.draw()));
    Object.assign(this, { runs, redraw, plot: find("#plot"), details: find("#details") });
    this.hint = [...find("#reasons").childNodes];
    this.axis = new Axis(this.plot, Math.max(1, ...runs.map((run) => run.duration)), redraw);
    this.lanes = new LanesView(find("#lanes"), redraw);
    this.listen();
    find(`[name=resource][value="${runs[0].resource}"]`).checked = true;
    this.choose();
  }

  listen() {
    this.axis.listen((event) => this.pick(event), (event) => this.hover(event));
    for (const input of document.querySelectorAll("[name=run], [name=resource]")) input.onchange = () => this.choose();
    for (const control of document.querySelectorAll("[data-do]")) control.onclick = () => this.do(control.dataset.do);
    this.plot.addEventListener("keydown", (event) => {
      if (!KEYS[event.key] || event.ctrlKey || event.metaKey || event.altKey) return;
      event.preventDefault();
      this.do(KEYS[event.key]);
    });
    new ResizeObserver(this.redraw).observe(this.plot);
    for (const query of ["(prefers-color-scheme: dark)", "print"]) matchMedia(query).onchange = () => this.draw();
  }

  choose() {
    const index = Number(find("[name=run]:checked").value), run = this.runs[index];
    if (run !== this.run) this.lane = null;
    Object.assign(this, { run, resource: Number(find("[name=resource]:checked").value) });
    const shown = run.charts.filter((chart) => (chart.resource ?? this.resource) === this.resource);
    this.charts = shown.map((chart) => new ChartView(chart, run, this.runs));
    find("#charts").replaceChildren(...this.charts.map((chart) => chart.figure));
    find("#lanes small").textContent = `${RESOURCES[this.resource]} reserved`;
    this.lanes.show(run);
    for (const part of document.querySelectorAll("[data-run]")) {
      part.classList.toggle("other-run", Number(part.dataset.run) !== index);
    }
    this.select(this.time, this.lane);
  }

  do(action) {
    const { axis, run, time, lane } = this;
    const centre = time !== null && time >= axis.from && time <= axis.to ? time : axis.from + axis.span / 2;
    const step = (direction) => this.select(neighbour(run, time ?? axis.from - direction, direction) ?? time);
    const cross = (direction) => {
      const first = run.lanes.find((it) => it.end >= axis.from);
      const next = lane ? run.lanes[run.lanes.indexOf(lane) + direction] : first;
      if (next) this.select(clamp(time ?? next.start, next.start, next.end), next);
    };
    ({
      in: () => axis.zoom(2, centre),
      out: () => axis.zoom(0.5, centre),
      whole: () => axis.show(0, axis.duration),
      earlier: () => axis.pan(-0.25),
      later: () => axis.pan(0.25),
      previous: () => step(-1),
      next: () => step(1),
      above: () => cross(-1),
      below: () => cross(1),
      clear: () => this.select(null),
    })[action]();
  }

  /** A click just short of a decision means that decision. */
  pick(event) {
    const time = Math.round(this.axis.timeAt(event.clientX)), lane = this.lanes.laneAt(event, this.axis);
    const near = this.run.scaling[indexAt(this.run.scaling, time + (SLOP * this.axis.span) / this.axis.width, timeOfNote)];
    this.select(lane ? time : Math.max(time, near?.time ?? 0), lane);
  }

  /** @param {?number} time @param {?Lane} lane */
  select(time, lane = null) {
    const select = (time, lane) => {
      this.select(time, lane);
      // The button that had the focus is gone.
      this.plot.focus({ preventScroll: true });
    };
    Object.assign(this, { time, lane });
    const moment = () => (time === null ? this.hint : describeMoment(this.run, time, select));
    find("#reasons").replaceChildren(...(lane ? describeInstance(lane, time, this.resource, select) : moment()));
    this.details.classList.toggle("open", time !== null);
    this.details.scrollTop = 0;
    if (time !== null) this.axis.reveal(time);
    if (lane) this.lanes.reveal(lane);
    this.redraw();
  }

  /** @param {?PointerEvent} event */
  hover(event) {
    const time = event && Math.round(this.axis.timeAt(event.clientX));
    const lane = event && this.lanes.laneAt(event, this.axis);
    this.mark(find("#hovered"), time);
    this.charts.forEach((chart) => chart.readOut(time ?? this.time));
    this.lanes.canvas.title = lane ? `${lane.id}, ${lane.type}: ${stateOf(lane, time, this.resource)}` : "";
  }

  mark(line, time) {
    line.hidden = time === null || time < this.axis.from || time > this.axis.to;
    if (line.hidden) return;
    line.style.left = `${(100 * this.axis.x(time)) / (GUTTER + this.axis.width)}%`;
    line.classList.toggle("late", this.axis.x(time) > this.axis.width);
    line.firstElementChild.textContent = clock(time);
  }

  draw() {
    const { axis } = this, theme = readTheme();
    this.frame = null;
    axis.measure();
    drawTimes(find("#times-above"), axis, this.run.scaling, theme);
    drawTimes(find("#times-below"), axis, [], theme);
    this.charts.forEach((chart) => chart.draw(axis, theme));
    this.lanes.draw(axis, theme, this.resource, this.lane);
    this.mark(find("#selected"), this.time);
    this.hover(null);
    find("#span").textContent = `${clock(axis.from)} to ${clock(axis.to)}`;
  }
}

document.documentElement.classList.add("scripted");
new Timeline(unpack(JSON.parse(find("#data").textContent)));
