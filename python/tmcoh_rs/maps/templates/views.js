"use strict";
// Each view turns the state into rows for the Vega scene, at a size and a zoom.
//
// Besides the scene's data and signals, it returns `pick(x, y)`, what lies at a pixel, and
// `inside(box)`, the topics in a box of pixels.

const MOST_EDGES_DRAWN = 6000;
const PIXELS_PER_LABEL = 4500; // any denser, and the labels hide the map

const clamp = (value, least, most) => Math.min(Math.max(value, least), most);
const shownNodes = () => largestFirst.filter((node) => state.shown.has(node.topic));
const isIn = (x, y, box) => x >= box[0] && x <= box[2] && y >= box[1] && y <= box[3];

/** A plot at [left, top, right, bottom] that shows a part of the values `x` and `y`, set by `zoom`. */
class Frame {
  constructor(bounds, x, y, zoom) {
    const part = ([from, to], start, k) => [start, start + 1 / k].map((share) => from + share * (to - from));
    [this.left, this.top] = this.bounds = bounds;
    this.width = Math.max(bounds[2] - bounds[0], 1);
    this.height = Math.max(bounds[3] - bounds[1], 1);
    this.x = x && part(x, zoom.left, zoom.k);
    this.y = part(y, zoom.top, zoom.k);
  }

  pixelX = (x) => this.left + ((x - this.x[0]) / (this.x[1] - this.x[0])) * this.width;
  pixelY = (y) => this.top + ((y - this.y[0]) / (this.y[1] - this.y[0])) * this.height;
}

/** Anchors in the order in which they claim room: the open topic, its neighbours, the selection. */
function byUrgency(anchors) {
  const urgency = (anchor) => (anchor.bold ? 3 : anchor.insistent ? 2 : anchor.faint ? 0 : 1);
  return anchors.toSorted((a, b) => urgency(b) - urgency(a));
}

function anchorOf({ topic, text }) {
  const bold = topic === focus() || topic === state.pinned;
  return { topic, text, bold, insistent: bold, faint: isFaint(topic) && !bold };
}

function colourLegend() {
  const legend = state.colouring.legend.map(([text, colour]) => ({ text, colour }));
  return { legendTitle: state.colouring.title, legend };
}

/** Dots with labels. `points` are {node, x, y}. */
function scatter(points, bounds, zoom, linked = new Set()) {
  const pixels = [bounds[2] - bounds[0], bounds[3] - bounds[1]];
  const extent = (values) => (values.length ? [Math.min(...values), Math.max(...values)] : [0, 0]);
  const ranges = ["x", "y"].map((axis) => extent(points.map((point) => point[axis])));
  const perPixel = ranges.map(([low, high], i) => Math.max(high - low, 1e-3) / Math.max(pixels[i] - [130, 50][i], 50));
  const [x, y] = ranges.map(([low, high], i) => {
    const half = (pixels[i] / 2) * perPixel[i];
    return [(low + high) / 2 - half, (low + high) / 2 + half];
  });
  const frame = new Frame(bounds, x, y.reverse(), zoom);
  const room = Math.sqrt((frame.width * frame.height * zoom.k) / Math.max(points.length, 1));
  const largest = clamp(0.14 * room, 8, 14);
  const anchors = points.map(({ node, x, y }) => {
    const anchor = { ...anchorOf(node), x: frame.pixelX(x), y: frame.pixelY(y), radius: largest * node.size };
    return linked.has(node.topic) ? { ...anchor, insistent: true, faint: false } : anchor;
  });
  const dots = anchors.map(({ topic, radius, bold, faint }, i) => {
    return { topic, x: points[i].x, y: points[i].y, radius, colour: colourOf(topic), marked: bold, faint };
  });
  return {
    frame,
    dots: dots.sort((a, b) => a.marked - b.marked || b.faint - a.faint),
    labels: placeLabels(byUrgency(anchors), bounds, { avoidDots: true, most: (frame.width * frame.height) / PIXELS_PER_LABEL }),
    ...colourLegend(),
    pick(x, y) {
      const distance = (anchor) => Math.hypot(anchor.x - x, anchor.y - y);
      const near = anchors.filter((anchor) => distance(anchor) < anchor.radius + 6);
      return near.length ? { topic: near.sort((a, b) => distance(a) - distance(b))[0].topic } : null;
    },
    inside: (box) => anchors.filter(({ x, y }) => isIn(x, y, box)).map(({ topic }) => topic),
  };
}

/** Keeps the last result of `compute` for as long as its arguments are the same objects. */
function remembered(compute) {
  let last = null;
  return (...inputs) => {
    if (!last?.inputs.every((input, i) => input === inputs[i])) last = { inputs, result: compute(...inputs) };
    return last.result;
  };
}

const shownEdges = remembered((rule, shown) =>
  edgesOf(rule)
    .filter(([a, b]) => shown.has(a) && shown.has(b))
    .sort((one, other) => correlation(...other) - correlation(...one)),
);

function networkView([left, top, right, bottom], zoom) {
  const kept = shownEdges(state.rule, state.shown);
  const pairs = kept.slice(0, MOST_EDGES_DRAWN);
  const edges = pairs.map(([a, b]) => ({
    source: a,
    target: b,
    x: nodeOf.get(a).x,
    y: nodeOf.get(a).y,
    x2: nodeOf.get(b).x,
    y2: nodeOf.get(b).y,
    strength: correlation(a, b),
    marked: a === focus() || b === focus(),
    faint: isFaint(a) || isFaint(b),
  }));
  const linked = new Set(pairs.filter((pair) => pair.includes(focus())).flat());
  const points = shownNodes().map((node) => ({ node, x: node.x, y: node.y }));
  const nPairs = (points.length * (points.length - 1)) / 2;
  const cut = kept.length > pairs.length ? `, the strongest of the ${whole(kept.length)} that the rule keeps` : "";
  return {
    ...scatter(points, [left, top, right, bottom], zoom, linked),
    edges,
    caption:
      `Shows ${whole(pairs.length)} of ${whole(nPairs)} correlations${cut}; weak and negative ones are left out. ` +
      `${data.description}.`,
  };
}

function pcaView([left, top, right, bottom], zoom) {
  const own = state.projection;
  const [across, up] = state.components;
  const points = shownNodes().flatMap((node) => {
    const scores = own ? own.scores.get(node.topic) : node.scores;
    return scores?.[0] == null ? [] : [{ node, x: scores[across], y: scores[up] }];
  });
  const explained = (own ?? data).explained;
  const subject = own ? `${whole(own.scores.size)} selected topics on their own` : "all topics";
  return {
    ...scatter(points, [left + 64, top + 6, right - 16, bottom - 42], zoom),
    axes: state.components.map((n) => `Component ${n + 1} (${percent(explained[n])} of the variance)`),
    caption: `Principal components of the correlations among ${subject}. ${data.description}.`,
  };
}

const heatOf = remembered((shown, group) => {
  const order = data.order.filter((topic) => shown.has(topic));
  const canvas = Object.assign(document.createElement("canvas"), { width: order.length, height: order.length });
  const image = new ImageData(order.length, order.length);
  const faint = order.map((topic) => group !== null && !group.has(topic));
  order.forEach((a, row) =>
    order.forEach((b, column) => {
      const r = correlation(a, b) || 0;
      const at = 4 * (row * order.length + column);
      image.data.set(data.heat.colours[Math.round(100 + 100 * Math.sign(r) * Math.sqrt(Math.abs(r)))], at);
      image.data[at + 3] = faint[row] && faint[column] ? 50 : 255;
    }),
  );
  canvas.getContext("2d").putImageData(image, 0, 0);
  return { order, canvas, placeOf: new Map(order.map((topic, place) => [topic, place])) };
});

function heatmapView([left, top, right, bottom], zoom) {
  const { order, canvas, placeOf } = heatOf(state.shown, state.group);
  const n = order.length;
  const margin = Math.max(...shownNodes().map((node) => labelWidth(node.text, true))) + 8;
  const frame = new Frame([left + margin, top + margin, right - 16, bottom - 6], [0, n], [0, n], zoom);
  const labelsAlong = (pixelOf, from, to) => {
    const anchors = shownNodes().map((node) => {
      return { ...anchorOf(node), x: 0, y: pixelOf(placeOf.get(node.topic) + 0.5), radius: 2 };
    });
    const inSight = byUrgency(anchors.filter(({ y }) => y >= from && y <= to));
    return placeLabels(inSight, [-Infinity, -Infinity, Infinity, Infinity], { sides: [[-1, 0]] });
  };
  const rows = labelsAlong(frame.pixelY, frame.top, frame.bounds[3]);
  const columns = labelsAlong(frame.pixelX, frame.left, frame.bounds[2]);
  const at = (pixel, start, length, [from, to]) => order[Math.floor(from + ((pixel - start) / length) * (to - from))];
  const open = placeOf.get(state.pinned);
  return {
    frame,
    images: [{ canvas, side: n }],
    outlines: open === undefined ? [] : [{ x: 0, x2: n, y: open, y2: open + 1 }, { x: open, x2: open + 1, y: 0, y2: n }],
    labels: [
      ...rows.map((label) => ({ ...label, x: frame.left + label.x })),
      ...columns.map((label) => ({ ...label, x: label.y, y: frame.top + label.x, angle: -90 })),
    ],
    legendTitle: "Correlation",
    legend: data.heat.legend.map(([text, colour]) => ({ text, colour })),
    caption: `All correlations, ordered by clustering. ${data.description}.`,
    pick(x, y) {
      if (!isIn(x, y, frame.bounds)) return null;
      const [a, b] = [at(y, frame.top, frame.height, frame.y), at(x, frame.left, frame.width, frame.x)];
      if (a === undefined || b === undefined) return null;
      const r = correlation(a, b);
      return { topic: a, tip: `${nodeOf.get(a).label} and ${nodeOf.get(b).label}: ${isNaN(r) ? "none" : r.toFixed(2)}` };
    },
    inside: (box) => order.filter((_, place) => isIn(box[0], frame.pixelY(place + 0.5), box)),
  };
}

/** The boxes that a box's tweets come from and go to, all the way across. */
function lineage(starts) {
  const found = new Set(starts);
  for (const [from, to, bands] of [
    ["source", "target", data.flow.bands],
    ["target", "source", data.flow.bands.toReversed()],
  ]) {
    const reached = new Set(starts);
    for (const band of bands) if (reached.has(band[from])) reached.add(band[to]);
    reached.forEach((box) => found.add(box));
  }
  return found;
}

function flowView([left, top, right, bottom], zoom) {
  const all = data.flow.boxes;
  const ks = [...new Set(all.map((box) => box.k))];
  const frame = new Frame([left + 16, top + 26, right, bottom], null, [-0.015, 1.015], zoom);
  frame.x = [-0.04, ks.length - 1 + clamp((150 * (ks.length - 1)) / (frame.width - 150), 0.1, 1)];
  const open = state.box ?? all.findIndex((box) => box.k === data.k && box.topic === focus());
  const family = open >= 0 ? lineage([open]) : null;
  const boxes = all.map((box, index) => ({
    ...box,
    index,
    colour: colourOf(box.mapped[0]),
    isShown: box.mapped.some((topic) => state.shown.has(topic)),
    marked: index === open,
    faint: family ? !family.has(index) : box.mapped.every(isFaint),
  }));
  const bands = data.flow.bands.flatMap((band) => {
    const [source, target] = [boxes[band.source], boxes[band.target]];
    if (!source.isShown || !target.isShown) return [];
    const marked = source.marked || target.marked;
    return [{ ...band, column: source.column, colour: target.colour, marked, faint: source.faint || target.faint }];
  });
  const shown = boxes.filter((box) => box.isShown).sort((a, b) => b.tweets - a.tweets);
  const anchors = shown.map(({ text, column, top, bottom, marked, faint }) => {
    return { text, x: frame.pixelX(column), y: frame.pixelY((top + bottom) / 2), radius: 7, bold: marked, faint };
  });
  const heads = ks.map((k, column) => {
    return { text: `K = ${k}`, x: frame.pixelX(column) + 16, y: frame.top - 12, bold: k === data.k };
  });
  return {
    frame,
    boxes: shown,
    bands,
    labels: [...heads, ...placeLabels(byUrgency(anchors), frame.bounds, { sides: [[1, 0]] })],
    ...colourLegend(),
    caption:
      "A band is the tweets that two topics share; small ones are left out. " +
      `Each topic takes the colour of the topic at K = ${data.k} that holds most of its tweets.`,
    pick(x, y) {
      const box = shown.find((box) => {
        const edge = frame.pixelX(box.column);
        return isIn(x, y, [edge - 10, frame.pixelY(box.top) - 0.5, edge + 60, frame.pixelY(box.bottom) + 0.5]);
      });
      if (!box) return null;
      const name = `${box.label} (K = ${box.k}, topic ${box.topic})`;
      const tip = `${name}: ${whole(box.tweets)} tweets\n${box.words.join(" ")}`;
      const chosen = box.k === data.k ? { topic: box.topic } : { group: box.mapped, name: `Sharing tweets with ${name}` };
      return { ...chosen, box: box.index, tip };
    },
    inside: (area) => shown.filter((_, i) => isIn(anchors[i].x, anchors[i].y, area)).map((box) => box.mapped[0]),
  };
}

const VIEWS = { network: networkView, pca: pcaView, heatmap: heatmapView, flow: flowView };
