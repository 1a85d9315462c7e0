// What the charts share: sharp canvases, the style sheet's colours, and patterns.

/** @typedef {Record<"paper" | "ink" | "faint" | "rule" | "room" | "solid" | "alert" | "font", string>} Theme */

/** @returns {Theme} */
function readTheme() {
  const style = getComputedStyle(document.body);
  const names = ["paper", "ink", "faint", "rule", "room", "solid", "alert"];
  const colours = names.map((name) => [name, style.getPropertyValue(`--${name}`).trim()]);
  return { ...Object.fromEntries(colours), font: `11px ${style.fontFamily}` };
}

/** An empty context that counts in CSS pixels. @param {HTMLCanvasElement} canvas @param {Axis} axis */
function blank(canvas, axis, height, theme) {
  canvas.style.height = `${height}px`;
  canvas.width = Math.round((axis.width + GUTTER) * devicePixelRatio);
  canvas.height = Math.round(height * devicePixelRatio);
  const context = canvas.getContext("2d");
  context.scale(devicePixelRatio, devicePixelRatio);
  return Object.assign(context, { font: theme.font, textBaseline: "middle", lineJoin: "round" });
}

/** @param {"hatch" | "dots"} kind */
function pattern(context, kind, colour) {
  const side = kind === "hatch" ? 6 : 4;
  const tile = Object.assign(document.createElement("canvas"), { width: side * 2, height: side * 2 });
  const pen = Object.assign(tile.getContext("2d"), { strokeStyle: colour, fillStyle: colour, lineWidth: 1.5 });
  pen.scale(2, 2);
  if (kind === "hatch") pen.stroke(new Path2D("M-1 7L7 -1M-1 1L1 -1M5 7L7 5"));
  else pen.fillRect(1, 1, 1, 1);
  const made = context.createPattern(tile, "repeat");
  made.setTransform(new DOMMatrix().scale(0.5));
  return made;
}

function drawGrid(context, axis, height, theme) {
  context.fillStyle = theme.rule;
  for (const tick of axis.ticks()) context.fillRect(Math.floor(axis.x(tick)), 0, 1, height);
}

function drawScaleLabel(context, text, y, theme) {
  Object.assign(context, { fillStyle: theme.faint, textAlign: "right" });
  context.fillText(text, GUTTER - 7, y);
}

/** The times, and under them a mark for each of `notes`. @param {Note[]} notes */
function drawTimes(canvas, axis, notes, theme) {
  const context = blank(canvas, axis, 26, theme);
  Object.assign(context, { fillStyle: theme.faint, textAlign: "center" });
  for (const tick of axis.ticks()) {
    const half = context.measureText(clock(tick)).width / 2;
    context.fillText(clock(tick), Math.min(axis.x(tick), GUTTER + axis.width - half), 9);
  }
  const shown = notes.filter((note) => note.time >= axis.from && note.time <= axis.to);
  for (const x of new Set(shown.map((note) => Math.floor(axis.x(note.time))))) context.fillRect(x, 19, 1, 6);
}
