"use strict";
// Ties the controls and the pointer to the state, and draws the state with Vega.

const MOST_ZOOM = 2000;
const NEIGHBOURHOOD = 20;
const DRAG_PIXELS = 4;

const byId = (id) => document.getElementById(id);
const plot = byId("plot");
const embed = async (container) =>
  (await vegaEmbed(container, data.scene, { renderer: "canvas", actions: false, hover: false, tooltip: false })).view;
const unzoomed = () => ({ k: 1, left: 0, top: 0 });
const zooms = Object.fromEntries(Object.keys(VIEWS).map((view) => [view, unzoomed()]));

let scene = null;
let isDue = false;
let chart = null;
let drawing = embed("#canvas").then((view) => (chart = view));

function fill(view, rows, width, height) {
  for (const { name } of data.scene.data) view.data(name, rows[name] ?? []);
  for (const { name, value } of data.scene.signals) view.signal(name, rows[name] ?? value);
  return view.width(width).height(height).runAsync();
}

/** Applies a change of state, and draws at most once a frame. */
function update(change = {}) {
  Object.assign(state, change);
  if (isDue) return;
  isDue = true;
  const draw = async () => {
    await new Promise(requestAnimationFrame);
    isDue = false;
    const size = [plot.clientWidth, plot.clientHeight];
    scene = VIEWS[state.view]([0, 0, ...size], zooms[state.view]);
    drawControls();
    drawPanel(focus(), state.group, state.shown, state.colouring);
    // The page has its own legend and caption, which wrap and take clicks.
    await fill(chart, { ...scene, legend: [], legendTitle: "", caption: "" }, ...size);
  };
  drawing = drawing.then(draw).catch(reportError);
}

const drawLegend = remembered((colouring, isHeat) => {
  const entries = scene.legend.map(({ text, colour }) => {
    const members = [...nodeOf.keys()].filter((topic) => colouring.colours[topic] === colour);
    const name = `${colouring.title} ${text}`;
    const onclick = () => select(state.group && state.groupName === name ? null : members, name);
    return element("button", { onclick, disabled: isHeat, title: text }, swatch(colour), text);
  });
  byId("legend").replaceChildren(element("b", {}, scene.legendTitle), ...entries);
});

function drawControls() {
  for (const tab of document.querySelectorAll("[data-view]")) tab.ariaPressed = tab.dataset.view === state.view;
  for (const tools of document.querySelectorAll("[data-for]")) tools.hidden = tools.dataset.for !== state.view;
  for (const id of ["second", "other"]) byId(`${id}-value`).value = state.rule[id].toFixed(2);
  byId("top-value").value = state.shown.size;
  byId("caption").textContent = scene.caption;
  byId("project").disabled = toProject().length < 3;
  byId("project-all").hidden = state.projection === null;
  drawLegend(state.colouring, state.view === "heatmap");
}

// Selection.

function select(topics, groupName, { keepSearch = false } = {}) {
  if (!keepSearch) byId("search").value = "";
  update({ group: topics && new Set(topics), groupName, pinned: null });
}

function search(query) {
  const terms = query.normalize("NFKC").toLowerCase().split(/[\s,]+/).filter(Boolean);
  const matches = ({ label, words }) =>
    terms.every((term) => [label, ...words].some((word) => word.toLowerCase().includes(term)));
  const found = terms.length ? data.nodes.filter(matches).map((node) => node.topic) : null;
  select(found, `“${query.trim()}”`, { keepSearch: true });
}

function filterTo(n) {
  const shown = new Set(byRank.slice(0, n).map((node) => node.topic));
  update({ shown, pinned: shown.has(state.pinned) ? state.pinned : null });
}

function toProject() {
  const { group, pinned } = state;
  const topics = group ?? (pinned === null ? [] : [pinned, ...neighbours.get(pinned).slice(0, NEIGHBOURHOOD)]);
  return [...topics].filter((topic) => state.shown.has(topic) && correlation(topic, topic) === 1).sort((a, b) => a - b);
}

function showProjection(projection) {
  zooms.pca = unzoomed();
  update({ projection });
}

// Zoom and the pointer.

function moveView(change) {
  const zoom = zooms[state.view];
  change(zoom);
  for (const side of ["left", "top"]) zoom[side] = clamp(zoom[side], 0, 1 - 1 / zoom.k);
  update();
}

function zoomBy(factor, x, y) {
  const { left, top, width, height } = scene.frame;
  moveView((zoom) => {
    const k = clamp(zoom.k * factor, 1, MOST_ZOOM);
    zoom.left += (x === undefined ? 0.5 : (x - left) / width) * (1 / zoom.k - 1 / k);
    zoom.top += (y === undefined ? 0.5 : (y - top) / height) * (1 / zoom.k - 1 / k);
    zoom.k = k;
  });
}

/** Pans to a topic chosen in the panel, which may lie outside the zoomed view. */
function bringIntoSight(topic) {
  const dot = scene.dots?.find((dot) => dot.topic === topic);
  if (!dot) return;
  const { frame } = scene;
  moveView((zoom) => {
    zoom.left += ((frame.pixelX(dot.x) - frame.left) / frame.width - 0.5) / zoom.k;
    zoom.top += ((frame.pixelY(dot.y) - frame.top) / frame.height - 0.5) / zoom.k;
  });
}

function pixelOf(event) {
  const { left, top } = plot.getBoundingClientRect();
  return [event.clientX - left, event.clientY - top];
}

const boxBetween = (a, b) => [Math.min, Math.max].flatMap((end) => [end(a[0], b[0]), end(a[1], b[1])]);

function hover(found, [x, y] = [0, 0]) {
  const tip = byId("tip");
  tip.hidden = !found?.tip;
  tip.textContent = found?.tip ?? "";
  tip.style.left = `${Math.max(0, Math.min(x + 14, plot.clientWidth - tip.offsetWidth - 4))}px`;
  tip.style.top = `${y + 20 + tip.offsetHeight < plot.clientHeight ? y + 16 : y - 10 - tip.offsetHeight}px`;
  plot.style.cursor = found ? "pointer" : "";
  const change = { hovered: found?.topic ?? null, box: found?.box ?? null };
  if (change.hovered !== state.hovered || change.box !== state.box) update(change);
}

function click(found, adds) {
  if (!found) return select(null, "");
  if (found.group) return select(found.group, found.name);
  if (!adds) return update({ pinned: found.topic });
  const group = new Set(state.group ?? (state.pinned === null ? [] : [state.pinned]));
  if (!group.delete(found.topic)) group.add(found.topic);
  select(group.size ? group : null, "Selection");
}

let drag = null;

plot.onpointerdown = (event) => {
  if (event.button !== 0 || !scene) return;
  drag = { start: pixelOf(event), last: pixelOf(event), selects: event.shiftKey, moved: false };
  plot.setPointerCapture(event.pointerId);
};

plot.onpointermove = (event) => {
  const [x, y] = pixelOf(event);
  if (!drag) return hover(scene?.pick(x, y), [x, y]);
  drag.moved ||= Math.hypot(x - drag.start[0], y - drag.start[1]) > DRAG_PIXELS;
  if (!drag.moved) return;
  if (drag.selects) {
    const [left, top, right, bottom] = boxBetween(drag.start, [x, y]);
    byId("brush").hidden = false;
    byId("brush").style.cssText = `left:${left}px;top:${top}px;width:${right - left}px;height:${bottom - top}px`;
  } else {
    moveView((zoom) => {
      zoom.left -= (x - drag.last[0]) / scene.frame.width / zoom.k;
      zoom.top -= (y - drag.last[1]) / scene.frame.height / zoom.k;
    });
  }
  drag.last = [x, y];
};

plot.onpointerup = plot.onpointercancel = (event) => {
  const ended = event.type === "pointerup" ? drag : null;
  drag = null;
  byId("brush").hidden = true;
  if (ended && !ended.moved) click(scene.pick(...ended.start), ended.selects);
  else if (ended?.selects) {
    const topics = scene.inside(boxBetween(ended.start, ended.last));
    select(topics.length ? topics : null, "Selection");
  }
};

plot.onpointerleave = () => hover(null);
plot.addEventListener(
  "wheel",
  (event) => {
    event.preventDefault();
    const pixels = event.deltaY * (event.deltaMode ? 30 : 1);
    if (scene) zoomBy(Math.exp(-pixels * (event.ctrlKey ? 0.01 : 0.002)), ...pixelOf(event));
  },
  { passive: false },
);

// Pictures of what is on screen, with a heading and a legend.

async function download(format) {
  const [width, height] = [plot.clientWidth, plot.clientHeight + 56];
  const rows = VIEWS[state.view]([0, 56, width, height], zooms[state.view]);
  const sheet = await embed(element("div", {}));
  await fill(sheet, { ...rows, heading: data.title }, width + 240, height);
  const href = await sheet.toImageURL(format, format === "png" ? 3 : 1);
  element("a", { href, download: `topics-${state.view}.${format}` }).click();
  sheet.finalize();
}

// The controls.

function choices(id, options, chosen, choose) {
  byId(id).append(...options.map(([value, text]) => new Option(text, value, false, value === chosen)));
  byId(id).onchange = (event) => choose(event.target.value);
}

const changeRule = (name, value) => update({ rule: { ...state.rule, [name]: Number(value) } });

for (const tab of document.querySelectorAll("[data-view]")) tab.onclick = () => update({ view: tab.dataset.view });
for (const id of ["second", "other"]) {
  Object.assign(byId(id), { value: state.rule[id], oninput: (event) => changeRule(id, event.target.value) });
}
const caps = [...new Set([1, 2, 3, 4, 6, 10, 20, state.rule.most, 0])].sort((a, b) => (a || Infinity) - (b || Infinity));
choices("most", caps.map((cap) => [cap, cap || "none"]), state.rule.most, (cap) => changeRule("most", cap));
choices("colour", data.colourings.map(({ name }) => [name, name]), data.colour, (name) =>
  update({ colouring: data.colourings.find((colouring) => colouring.name === name) }),
);
["across", "up"].forEach((id, axis) =>
  choices(id, data.explained.map((_, n) => [n, `Component ${n + 1}`]), axis, (n) => {
    state.components[axis] = Number(n);
    showProjection(state.projection);
  }),
);
Object.assign(byId("top"), { max: byRank.length, value: data.top ?? byRank.length });
byId("top").oninput = (event) => filterTo(Number(event.target.value));
byId("search").oninput = (event) => search(event.target.value);
byId("project").onclick = () => showProjection(project(toProject()));
byId("project-all").onclick = () => showProjection(null);
byId("zoom-in").onclick = () => zoomBy(1.6);
byId("zoom-out").onclick = () => zoomBy(1 / 1.6);
byId("zoom-reset").onclick = () => zoomBy(0);
byId("save-svg").onclick = () => download("svg");
byId("save-png").onclick = () => download("png");
byId("panel").onclick = (event) => {
  const topic = event.target.closest("[data-topic]")?.dataset.topic;
  if (topic === undefined) return;
  update({ pinned: Number(topic) });
  bringIntoSight(Number(topic));
};
document.onkeydown = (event) => event.key === "Escape" && select(null, "");

new ResizeObserver(() => update()).observe(plot);
filterTo(Number(byId("top").value));
