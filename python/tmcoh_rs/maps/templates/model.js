"use strict";
// The map's data, what the reader has chosen, and the arithmetic that follows from their choices.

const data = JSON.parse(document.getElementById("data").textContent);
const nodeOf = new Map(data.nodes.map((node) => [node.topic, node]));
const largestFirst = data.nodes.toSorted((a, b) => b.tokens - a.tokens);
const byRank = data.nodes.toSorted((a, b) => a.rank - b.rank);

const state = {
  view: data.view,
  colouring: data.colourings.find((colouring) => colouring.name === data.colour),
  rule: { ...data.rule },
  shown: new Set(), // topics that pass the coherence filter
  group: null, // the selected set of topics, which stands out in every view
  groupName: "",
  pinned: null,
  hovered: null,
  box: null, // the flow's box under the pointer
  components: [0, 1],
  projection: null, // of a group on its own
};

const focus = () => state.hovered ?? state.pinned;
const colourOf = (topic) => state.colouring.colours[topic];
const isFaint = (topic) => state.group !== null && !state.group.has(topic);
const whole = (number) => number.toLocaleString("en");
const percent = (share) => `${(100 * share).toFixed(share < 0.001 ? 3 : share < 0.01 ? 2 : 1)}%`;

const upperTriangle = new Float32Array(Uint8Array.from(atob(data.matrix), (c) => c.charCodeAt(0)).buffer);

function correlation(a, b) {
  const row = Math.min(a, b);
  return upperTriangle[row * data.k - (row * (row + 1)) / 2 + Math.max(a, b)];
}

/** For each topic, the others with which it has a correlation, the strongest first. */
const neighbours = new Map(
  data.nodes.map(({ topic }) => {
    const strengths = Float32Array.from({ length: data.k }, (_, other) => correlation(topic, other));
    const others = [...nodeOf.keys()].filter((other) => other !== topic && !isNaN(strengths[other]));
    return [topic, others.sort((a, b) => strengths[b] - strengths[a])];
  }),
);

/** The pairs that the edge rule keeps, as `EdgeRule.edges` finds them. */
function edgesOf({ second, other, most }) {
  const kept = new Map();
  for (const [a, ranked] of neighbours) {
    for (const [place, b] of ranked.entries()) {
      const floor = [0, Math.min(second, other)][place] ?? other;
      if (correlation(a, b) <= floor || (most > 0 && place >= most)) break;
      kept.set(Math.min(a, b) * data.k + Math.max(a, b), [Math.min(a, b), Math.max(a, b)]);
    }
  }
  return [...kept.values()];
}

function dot(a, b) {
  let sum = 0;
  for (let i = 0; i < a.length; i++) sum += a[i] * b[i];
  return sum;
}

/** The principal components of the correlations among `topics`, as `TopicMap.project` finds them. */
function project(topics) {
  const n = topics.length;
  const means = topics.map((b) => topics.reduce((sum, a) => sum + correlation(a, b), 0) / n);
  const rows = topics.map((a) => Float64Array.from(topics, (b, j) => correlation(a, b) - means[j]));
  const products = rows.map((row) => Float64Array.from(rows, (other) => dot(row, other)));
  const total = products.reduce((sum, row, i) => sum + row[i], 0);
  const scores = new Map(topics.map((topic) => [topic, []]));
  const explained = data.explained.map(() => {
    const { value, vector } = largestEigenvector(products, total);
    const furthest = vector.reduce((best, x) => (Math.abs(x) > Math.abs(best) + 1e-6 ? x : best));
    topics.forEach((topic, i) => {
      scores.get(topic).push(Math.sign(furthest) * vector[i] * Math.sqrt(value));
      for (let j = 0; j < n; j++) products[i][j] -= value * vector[i] * vector[j];
    });
    return value && value / total;
  });
  return { scores, explained };
}

function largestEigenvector(matrix, scale) {
  let vector = Float64Array.from(matrix, (_, i) => Math.sin(1 + i * i));
  let value = 0;
  const steps = Math.max(100, Math.min(5000, 5e7 / matrix.length ** 2));
  for (let step = 0; step < steps; step++) {
    const before = vector;
    const image = Float64Array.from(matrix, (row) => dot(row, before));
    value = Math.sqrt(dot(image, image));
    if (value <= 1e-10 * scale) return { value: 0, vector };
    vector = image.map((x) => x / value);
    if (step > 0 && 1 - dot(vector, before) < 1e-14) break;
  }
  return { value, vector };
}
