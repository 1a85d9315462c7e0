// The page's data, as data.rs packs it, and the questions that are asked of it. Times are seconds from the start.

/**
 * @typedef {{times: number[], values: number[][]}} Curve  `values[level][point]` holds from `times[point]` on.
 * @typedef {"room" | "solid" | "hatched" | "line" | "dashed"} Look
 * @typedef {{label: string, level: number, look: Look}} Series
 * @typedef {{title: string, unit: string, remark: string, resource: ?number, ceiling: ?number, stacked: boolean,
 *   grain: number, series: Series[], curve: Curve}} Chart
 * @typedef {{time: number, title: string, subject: string, why: string, lane?: Lane}} Note
 * @typedef {{id: string, type: string, zone: string, purchase: string, provider: string, rate: string, size: string,
 *   start: number, end: number, cost: string, work: string, skipped: number, fill: Curve, notes: Note[],
 *   row: number}} Lane
 * @typedef {{duration: number, resource: number, charts: Chart[], scaling: Note[], tasks: Note[],
 *   instances: Note[], thinned: string[], lanes: Lane[], rows: Lane[][]}} Run
 */

const RESOURCES = ["CPU", "memory", "GPUs"];
/** The levels of a lane's fill that follow those of the resources. */
const TASKS = 3, DRAINING = 4, IN_NO_CLUSTER = 5, FILL_LEVELS = 6;
/** A larger fleet shares rows: an instance takes the first that is free. */
const MOST_OWN_ROWS = 60;

/** @returns {Run[]} Each unpacks its instances and decisions when they are first asked for. */
function unpack(packed) {
  const text = (index) => packed.texts[index];
  const notes = (flat, lane) => {
    const { times, values } = unpackCurve(flat, 1);
    return times.map((time, index) => {
      const [title, subject, why] = packed.notes[values[0][index]].map(text);
      return { time, title, subject, why, lane };
    });
  };
  const lane = ([id, kind, start, end, cost, work, skipped, fill, own]) => {
    const [type, zone, purchase, provider, rate, size] = packed.kinds[kind].map(text);
    const lane = { id, type, zone, purchase, provider, rate, size, start, end, skipped };
    return Object.assign(lane, {
      cost: text(cost), work: text(work), fill: unpackCurve(fill, FILL_LEVELS), notes: notes(own, lane),
    });
  };
  return packed.runs.map((run) => {
    const lanes = once(() => run.lanes.map(lane));
    const rows = once(() => arrange(lanes()));
    const instances = once(() => lanes().flatMap((lane) => lane.notes.filter((note) => !note.subject)).sort(byTime));
    return {
      ...run,
      charts: run.charts.map((chart) => ({ ...chart, curve: unpackCurve(chart.points, chart.series.length) })),
      scaling: notes(run.scaling),
      tasks: notes(run.tasks),
      get lanes() { return lanes(); },
      get rows() { return rows(); },
      get instances() { return instances(); },
    };
  });
}

/** @param {number[]} flat For each point, the time since the last and then its levels. @returns {Curve} */
function unpackCurve(flat, levels) {
  const curve = { times: [], values: Array.from({ length: levels }, () => []) };
  for (let at = 0, time = 0; at < flat.length; at += levels + 1) {
    curve.times.push((time += flat[at]));
    for (let level = 0; level < levels; level++) curve.values[level].push(flat[at + 1 + level]);
  }
  return curve;
}

/** @param {Lane[]} lanes In launch order. @returns {Lane[][]} */
function arrange(lanes) {
  const rows = [], ends = [];
  for (const lane of lanes) {
    const free = lanes.length > MOST_OWN_ROWS ? ends.findIndex((end) => end <= lane.start) : -1;
    lane.row = free < 0 ? rows.push([]) - 1 : free;
    rows[lane.row].push(lane);
    ends[lane.row] = lane.end;
  }
  return rows;
}

/** The index of the last of `items` that is at or before `time`, or -1. */
function indexAt(items, time, timeOf = (item) => item) {
  let low = 0, high = items.length;
  while (low < high) {
    const middle = (low + high) >> 1;
    if (timeOf(items[middle]) <= time) low = middle + 1;
    else high = middle;
  }
  return low - 1;
}

/** Calls `visit(point, start, end)` for each step of `curve` that lies between two times. @param {Curve} curve */
function eachStep({ times }, from, to, visit) {
  if (from >= to) return;
  for (let point = Math.max(0, indexAt(times, from)); times[point] < to; point++) {
    visit(point, Math.max(times[point], from), Math.min(times[point + 1] ?? to, to));
  }
}

function once(compute) {
  let value;
  return () => (value ??= compute());
}

const timeOfNote = (note) => note.time;
const byTime = (a, b) => a.time - b.time;
const clamp = (value, least, most) => Math.max(least, Math.min(most, value));
