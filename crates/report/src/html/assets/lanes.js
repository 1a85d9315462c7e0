// A lane for each instance, filled as far as the instance was reserved.

const LANES_HEIGHT = 520, TALLEST_ROW = 28, ENLARGED_ROW = 16;
/** A thinner row has no room for a bar, and shows its fill as a shade. */
const THINNEST_BAR = 7;
const LABELLED_ROW = 11;

class LanesView {
  /** @param {HTMLElement} figure @param {() => void} changed */
  constructor(figure, changed) {
    this.figure = figure;
    this.scroller = figure.querySelector(".scroller");
    this.canvas = figure.querySelector("canvas");
    this.enlarger = figure.querySelector("input");
    this.scroller.addEventListener("scroll", changed);
    this.enlarger.addEventListener("change", changed);
  }

  /** @param {Run} run */
  show(run) {
    this.run = run;
    this.fitted = Math.min(TALLEST_ROW, LANES_HEIGHT / run.rows.length);
    if (this.fitted >= THINNEST_BAR) this.fitted = Math.floor(this.fitted);
    this.enlarger.parentElement.hidden = this.fitted >= LABELLED_ROW;
    this.figure.classList.toggle("empty", run.lanes.length === 0);
    this.figure.classList.toggle("shared", run.rows.length < run.lanes.length);
  }

  get rowHeight() { return this.enlarger.checked && this.fitted < LABELLED_ROW ? ENLARGED_ROW : this.fitted; }

  /** The lane under a pointer, or within a few pixels of it. @returns {?Lane} */
  laneAt(event, axis) {
    if (event.target !== this.canvas) return null;
    const y = event.clientY - this.canvas.getBoundingClientRect().top + this.scroller.scrollTop;
    const row = this.run.rows[Math.floor(y / this.rowHeight)] ?? [], time = axis.timeAt(event.clientX);
    const isNear = (reach) => (lane) => lane.start - reach <= time && time <= lane.end + reach;
    const ownRow = this.run.rows.length === this.run.lanes.length ? row[0] : null;
    return row.find(isNear(0)) ?? row.find(isNear((SLOP * axis.span) / axis.width)) ?? ownRow;
  }

  /** @param {Lane} lane */
  reveal(lane) {
    const top = lane.row * this.rowHeight - this.scroller.scrollTop;
    if (top < 0 || top + this.rowHeight > LANES_HEIGHT) this.scroller.scrollTop += top - LANES_HEIGHT / 2;
  }

  /** @param {Axis} axis @param {Theme} theme @param {?Lane} selected */
  draw(axis, theme, resource, selected) {
    const { rowHeight, run: { rows } } = this;
    if (rows.length === 0) return;
    const whole = Math.round(rows.length * rowHeight), height = Math.min(LANES_HEIGHT, whole);
    this.scroller.style.height = `${height}px`;
    this.scroller.firstElementChild.style.height = `${whole}px`;
    this.figure.classList.toggle("shaded", rowHeight < THINNEST_BAR);
    const context = blank(this.canvas, axis, height, theme), offset = this.scroller.scrollTop;
    if (rowHeight < THINNEST_BAR) this.shade(context, axis, theme, resource);
    context.globalCompositeOperation = "destination-over";
    drawGrid(context, axis, height, theme);
    context.globalCompositeOperation = "source-over";
    context.translate(0, -offset);
    if (rowHeight >= THINNEST_BAR) {
      const patterns = { dots: pattern(context, "dots", theme.faint), hatch: pattern(context, "hatch", theme.alert) };
      for (const row of rows.slice(Math.floor(offset / rowHeight), Math.ceil((offset + height) / rowHeight))) {
        row.forEach((lane) => this.bar(context, axis, { ...theme, ...patterns }, resource, lane));
      }
    }
    this.label(context, axis, theme);
    if (selected) this.outline(context, axis, theme, selected);
  }

  bar(context, axis, theme, resource, lane) {
    const gap = this.rowHeight > 20 ? 4 : this.rowHeight > 12 ? 2 : 1;
    const top = lane.row * this.rowHeight + Math.floor(gap / 2), height = this.rowHeight - gap, { values } = lane.fill;
    const snap = (time) => Math.round(axis.x(time) * devicePixelRatio) / devicePixelRatio;
    eachStep(lane.fill, Math.max(axis.from, lane.start), Math.min(axis.to, lane.end), (point, start, end) => {
      const box = (style, share) => {
        context.fillStyle = style;
        context.fillRect(snap(start), top + height * (1 - share), snap(end) - snap(start), height * share);
      };
      box(values[IN_NO_CLUSTER][point] ? theme.dots : theme.room, 1);
      if (values[resource][point] > 0) box(theme.solid, Math.max(values[resource][point] / 100, 1 / height));
      if (values[DRAINING][point]) box(theme.hatch, 1);
    });
  }

  /** Pixel by pixel, as a pixel may stand for many instances, and a rectangle for each step would be slow. */
  shade(context, axis, theme, resource) {
    const { width, height } = this.canvas, scale = height / this.run.rows.length, stride = width + 2;
    // What each pixel has more of than the one to its left, so that a long step costs no more than a short one.
    const covered = new Float32Array(stride * height), filled = new Float32Array(stride * height);
    const ratio = devicePixelRatio, visible = this.run.lanes.filter((lane) => lane.end > axis.from && lane.start < axis.to);
    for (const lane of visible) {
      const top = lane.row * scale, bottom = Math.min(height, top + (scale >= 4 ? scale - 1 : scale));
      const rise = (levels, time, amount) => {
        const at = Math.min(width, axis.x(time) * ratio), x = Math.floor(at);
        for (let y = Math.floor(top); y < bottom; y++) {
          const part = amount * (Math.min(bottom, y + 1) - Math.max(top, y));
          levels[y * stride + x] += part * (x + 1 - at);
          levels[y * stride + x + 1] += part * (at - x);
        }
      };
      const from = Math.max(axis.from, lane.start), to = Math.min(axis.to, lane.end);
      let share = 0;
      eachStep(lane.fill, from, to, (point, start) => {
        const next = lane.fill.values[resource][point] / 100;
        rise(filled, start, next - share);
        share = next;
      });
      rise(filled, to, -share);
      rise(covered, from, 1);
      rise(covered, to, -1);
    }
    context.putImageData(shades(covered, filled, width, height, theme), 0, 0);
  }

  /** Instances with rows of their own are named, and shared rows are counted. */
  label(context, axis, theme) {
    const { rowHeight, run: { rows, lanes } } = this;
    if (rows.length < lanes.length || rowHeight < LABELLED_ROW) {
      const step = Math.max(1, roundUp(48 / rowHeight));
      for (let count = step; count <= rows.length; count += step) {
        const y = Math.min((count - 0.5) * rowHeight, rows.length * rowHeight - 6);
        drawScaleLabel(context, FIGURE.format(count), y, theme);
      }
      return;
    }
    const kindOf = (lane) => `${lane.type}${lane.purchase === "Spot" ? ", Spot" : ""}`;
    const areAlike = new Set(lanes.map(kindOf)).size === 1;
    for (const lane of lanes) {
      const y = (lane.row + 0.5) * rowHeight, text = kindOf(lane);
      drawScaleLabel(context, `…${lane.id.slice(-3)}`, y, theme);
      if (areAlike || lane.end < axis.from || lane.start > axis.to) continue;
      const room = context.measureText(text).width + 12;
      if (axis.x(lane.start) - room > GUTTER) context.fillText(text, axis.x(lane.start) - 6, y);
      else if (axis.x(lane.end) + room < GUTTER + axis.width) context.fillText(text, axis.x(lane.end) + room - 6, y);
    }
  }

  outline(context, axis, theme, lane) {
    if (lane.end < axis.from || lane.start > axis.to) return;
    const left = axis.x(Math.max(lane.start, axis.from)), right = axis.x(Math.min(lane.end, axis.to)) - 1;
    const height = Math.max(this.rowHeight - 2, 4), top = (lane.row + 0.5) * this.rowHeight - height / 2;
    for (const [strokeStyle, lineWidth] of [[theme.paper, 4], [theme.ink, 2]]) {
      Object.assign(context, { strokeStyle, lineWidth }).strokeRect(left, top, Math.max(right - left, 2), height);
    }
  }
}

/** Sums each line of rises into pixels: as dark as they are filled, and as opaque as they are covered. */
function shades(covered, filled, width, height, theme) {
  const [empty, full] = [theme.room, theme.solid].map((hex) => hex.match(/\w\w/g).map((pair) => parseInt(pair, 16)));
  const image = new ImageData(width, height), { data } = image, stride = covered.length / height;
  for (let y = 0; y < height; y++) {
    for (let x = 0, cover = 0, fill = 0; x < width; x++) {
      cover += covered[y * stride + x];
      fill += filled[y * stride + x];
      if (cover < 0.002) continue;
      const at = (y * width + x) * 4;
      for (let part = 0; part < 3; part++) data[at + part] = empty[part] + ((full[part] - empty[part]) * fill) / cover;
      data[at + 3] = cover * 255;
    }
  }
  return image;
}

/** @param {Lane} lane */
function stateOf(lane, time, resource) {
  const point = time > lane.end ? -1 : indexAt(lane.fill.times, time);
  if (point < 0) return time > lane.end ? "gone" : "not yet launched";
  const level = (index) => lane.fill.values[index][point];
  if (level(IN_NO_CLUSTER)) return "not in the cluster";
  const use = `${counted(level(TASKS), "task")}, ${level(resource)}% of its ${RESOURCES[resource]} reserved`;
  return level(DRAINING) ? `${use}, draining` : use;
}
