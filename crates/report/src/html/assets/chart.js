// A chart of levels over time, with a key that gives their values at one moment.

const CHART_MARGIN = 7;

class ChartView {
  /** @param {Chart} chart @param {Run} run @param {Run[]} runs All of them, which share the chart's scale. */
  constructor(chart, run, runs) {
    const isAlike = (other) => other.title === chart.title && other.resource === chart.resource;
    this.alike = runs.flatMap((run) => run.charts.filter(isAlike).map((chart) => ({ chart, end: run.duration })));
    this.values = chart.series.map(() => element("b"));
    this.canvas = element("canvas");
    this.canvas.setAttribute("role", "img");
    this.canvas.setAttribute("aria-label", `${chart.title} over time. Select a moment for its values.`);
    const key = ({ look, label }, index) => element("span", element(`i.${look}`), label, this.values[index]);
    const keys = chart.series.map(key);
    const unit = [chart.unit, chart.grain > 1 && `means over ${clock(chart.grain)}`].filter(Boolean).join(", ");
    const title = element("h3", chart.title, element("small", unit));
    const remark = chart.remark && element("p.remark", chart.remark);
    this.figure = element("figure", element("figcaption", title, element("div.key", ...keys), remark), this.canvas);
    Object.assign(this, { chart, end: run.duration });
  }

  /** @param {?number} time */
  readOut(time) {
    const { curve, series } = this.chart;
    const point = time === null || time > this.end ? -1 : indexAt(curve.times, time);
    series.forEach(({ level }, index) => {
      const value = curve.values[level][point] ?? null;
      this.values[index].textContent = value === null ? "" : FIGURE.format(value);
    });
  }

  /** @param {Axis} axis @param {Theme} theme */
  draw(axis, theme) {
    const height = this.chart.resource === null ? 84 : 150;
    const context = blank(this.canvas, axis, height, theme);
    const peak = Math.max(1, ...this.alike.map(({ chart, end }) => peakOf(chart, axis.from, Math.min(axis.to, end))));
    const step = Math.max(1, roundUp(Math.min(peak, this.chart.ceiling ?? peak) / (height > 100 ? 5 : 3)));
    const top = Math.ceil(Math.min(peak, this.chart.ceiling ?? peak) / step) * step;
    const y = (value) => height - CHART_MARGIN - (Math.min(value, top) / top) * (height - 2 * CHART_MARGIN);
    drawGrid(context, axis, height - CHART_MARGIN, theme);
    for (let value = 0; value <= top; value += step) {
      drawScaleLabel(context, SHORT_FIGURE.format(value) + (value === top && peak > top ? "+" : ""), y(value), theme);
      context.fillStyle = theme.rule;
      context.fillRect(GUTTER, Math.floor(y(value)), axis.width, 1);
    }
    const traces = this.chart.series.map((series) => this.trace(series, axis, y));
    // The area below a stacked series is cut out of its own.
    if (this.chart.stacked) traces[1].area.addPath(traces[0].area);
    this.chart.series.forEach(({ look }, index) => paint(context, look, traces[index], theme));
  }

  trace({ level }, axis, y) {
    const line = new Path2D(), area = new Path2D();
    let last = null;
    const lift = () => {
      if (last !== null) area.lineTo(last, y(0));
      last = null;
    };
    eachStep(this.chart.curve, axis.from, Math.min(axis.to, this.end), (point, start, end) => {
      const value = heightOf(this.chart, level, point);
      if (value === null) return lift();
      if (last === null) {
        line.moveTo(axis.x(start), y(value));
        area.moveTo(axis.x(start), y(0));
      }
      last = axis.x(end);
      for (const path of [line, area]) {
        path.lineTo(axis.x(start), y(value));
        path.lineTo(last, y(value));
      }
    });
    lift();
    return { line, area };
  }
}

/** @param {Chart} chart */
function heightOf({ curve: { values }, stacked }, level, point) {
  return stacked && level === 1 ? values[0][point] + values[1][point] : values[level][point];
}

/** @param {Chart} chart */
function peakOf(chart, from, to) {
  let peak = 0;
  eachStep(chart.curve, from, to, (point) => {
    for (const { level } of chart.series) peak = Math.max(peak, heightOf(chart, level, point));
  });
  return peak;
}

/** @param {Look} look @param {Theme} theme */
function paint(context, look, { line, area }, theme) {
  const { fill, stroke, width = 1 } = {
    room: { fill: theme.room },
    solid: { fill: theme.solid },
    hatched: { fill: look === "hatched" && pattern(context, "hatch", theme.alert) },
    line: { stroke: theme.ink, width: 1.5 },
    dashed: { stroke: theme.alert, width: 1.5 },
  }[look];
  context.setLineDash(look === "dashed" ? [5, 4] : []);
  if (fill) Object.assign(context, { fillStyle: fill }).fill(area, "evenodd");
  if (stroke) Object.assign(context, { strokeStyle: stroke, lineWidth: width }).stroke(line);
}
