"use strict";
// Placing labels so that none overlap. labels.py does the same for pictures made without a browser.

const LABEL_HEIGHT = 14;
const LABEL_GAP = 2;
const INSISTENT_LABELS = 25; // so many of the first may cover a dot; the others need free room
const AROUND = [[1, 0], [-1, 0], [0, -1], [0, 1], [0.75, -0.75], [0.75, 0.75], [-0.75, -0.75], [-0.75, 0.75]];

const ruler = document.createElement("canvas").getContext("2d");
const widths = new Map();

function labelWidth(text, bold) {
  const key = `${bold ? "b" : "n"}${text}`;
  if (!widths.has(key)) {
    ruler.font = `${bold ? "bold " : ""}12px ${data.scene.config.text.font}`;
    widths.set(key, ruler.measureText(text).width + 2 * LABEL_GAP);
  }
  return widths.get(key);
}

const overlap = (a, b) => a[0] < b[2] && b[0] < a[2] && a[1] < b[3] && b[1] < a[3];
const within = (a, b) => a[0] >= b[0] && a[1] >= b[1] && a[2] <= b[2] && a[3] <= b[3];

/** The labels that fit in [left, top, right, bottom], of anchors {text, x, y, radius} taken in order. */
function placeLabels(anchors, bounds, { sides = AROUND, avoidDots = false, most = Infinity } = {}) {
  const discOf = ({ x, y, radius }) => [x - radius, y - radius, x + radius, y + radius];
  const inSight = anchors.filter((anchor) => overlap(discOf(anchor), bounds));
  const dots = inSight.map((anchor) => (avoidDots && !anchor.faint ? discOf(anchor) : null));
  const taken = [];
  const labels = [];
  inSight.forEach(({ text, x, y, radius, bold, faint, insistent }, number) => {
    if (labels.length >= most) return;
    const half = labelWidth(text, bold) / 2;
    let best = null;
    let fewest = insistent || (number < INSISTENT_LABELS && !faint) ? Infinity : 1;
    for (const [across, down] of sides) {
      const centreX = x + across * radius + Math.sign(across) * half;
      const centreY = y + down * radius + (Math.sign(down) * LABEL_HEIGHT) / 2;
      const box = [centreX - half, centreY - LABEL_HEIGHT / 2, centreX + half, centreY + LABEL_HEIGHT / 2];
      if (!within(box, bounds) || taken.some((other) => overlap(box, other))) continue;
      let covered = 0;
      for (let i = 0; i < dots.length && covered < fewest; i++) {
        if (dots[i] && i !== number && overlap(box, dots[i])) covered++;
      }
      if (covered < fewest) [best, fewest] = [box, covered];
      if (fewest === 0) break;
    }
    if (best) {
      taken.push(best);
      labels.push({ text, bold, faint, x: (best[0] + best[2]) / 2, y: (best[1] + best[3]) / 2 });
    }
  });
  return labels;
}
