// The decisions behind an instance or a moment.

/** The lists of a moment: each one's heading, its field of a run, and how many entries it shows. */
const TOPICS = [["Scaling", "scaling", 4], ["Instances", "instances", 4], ["Tasks", "tasks", 3]];
const MOST_LINKS = 3;

/** @typedef {(time: number, lane?: Lane) => void} Select */

/** @param {Lane} lane @param {Select} select @returns {Node[]} */
function describeInstance(lane, time, resource, select) {
  const facts = [
    ["Type", `${lane.type}, ${lane.purchase}`],
    ["Zone", lane.zone],
    ["Provider", lane.provider],
    ["Registers", lane.size],
    ["Price", lane.rate],
    ["Cost", lane.cost],
    ["Work", lane.work],
    [`At ${clock(time)}`, stateOf(lane, time, resource)],
  ].filter(([, text]) => text);
  const entries = lane.notes.map((note) => entry([note], (time) => select(time, lane)));
  const gap = element("li.gap", `${counted(lane.skipped, "decision")} left out`);
  if (lane.skipped) entries.splice(entries.length / 2, 0, gap);
  return [
    element("h3", lane.id),
    element("dl", ...facts.flatMap(([label, text]) => [element("dt", label), element("dd", text)])),
    element("h4", "The decisions behind it"),
    element("ol.notes", ...entries),
  ];
}

/** @param {Run} run @param {Select} select @returns {Node[]} */
function describeMoment(run, time, select) {
  const lists = TOPICS.flatMap(([heading, field, most]) => {
    const entries = latest(run[field], time, most).map((notes) => entry(notes, select, true));
    const title = run.thinned.includes(field) ? `${heading}, a sample` : heading;
    return entries.length ? [element("h4", title), element("ol.notes", ...entries)] : [];
  });
  const lead = lists.length ? "The latest decisions, newest first." : "Nothing has been decided yet.";
  return [element("h3", `At ${clock(time)}`), element("p.faint", lead), ...lists];
}

/** Up to `most` groups of notes that say the same in the same second. @param {Note[]} notes @returns {Note[][]} */
function latest(notes, time, most) {
  const groups = new Map();
  for (let index = indexAt(notes, time, timeOfNote); index >= 0; index--) {
    const note = notes[index];
    const key = JSON.stringify([note.time, note.title, note.subject, note.why]);
    if (!groups.has(key) && groups.size === most) break;
    if (!groups.has(key)) groups.set(key, []);
    groups.get(key).push(note);
  }
  return [...groups.values()];
}

/** @param {Note[]} notes @param {Select} select */
function entry(notes, select, namesInstances) {
  const [{ time, title, subject, why }] = notes;
  const lanes = namesInstances ? notes.flatMap((note) => note.lane ?? []).reverse() : [];
  const links = lanes.slice(0, MOST_LINKS).map((lane) => button(`…${lane.id.slice(-5)}`, () => select(time, lane)));
  const others = lanes.length > MOST_LINKS && `and ${FIGURE.format(lanes.length - MOST_LINKS)} more`;
  const times = !lanes.length && notes.length > 1 && `× ${FIGURE.format(notes.length)}`;
  const about = element("span.about", ...[subject, times, ...links, others].filter(Boolean).flatMap((it) => [" ", it]));
  const when = button(clock(time), () => select(Math.max(0, time)));
  return element("li", when, element("div", element("b", title), about, why && element("p", why)));
}

/** The time of the next decision after `time`, or with a `direction` of -1, before it. @param {Run} run */
function neighbour(run, time, direction) {
  const times = TOPICS.map(([, field]) => {
    const index = direction > 0 ? indexAt(run[field], time, timeOfNote) + 1 : indexAt(run[field], time - 1, timeOfNote);
    return run[field][index]?.time;
  }).filter((found) => found >= 0);
  return times.length ? direction * Math.min(...times.map((found) => direction * found)) : null;
}
