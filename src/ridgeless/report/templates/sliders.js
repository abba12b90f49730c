// Draws values that Python computed; no formula of the theory belongs here.
const LEFT = 54, TOP = 10, WIDTH = 332, HEIGHT = 190;
const byId = (id) => document.getElementById(id);
const shown = (value) =>
  String(Number(value.toPrecision(3))).replace("-", "−").replace("Infinity", "∞");

function ticks(low, high) {
  const unit = 10 ** Math.floor(Math.log10((high - low) / 5));
  const step = unit * [1, 2, 5, 10].find((multiple) => (high - low) / (unit * multiple) <= 6);
  const values = [];
  for (let k = Math.ceil(low / step); k * step <= high; k++) values.push(k * step);
  return values;
}

// A pole would flatten everything else, so the most extreme quarter may leave the panel.
function range(fixed, best) {
  const sorted = fixed.filter(Number.isFinite).sort((a, b) => a - b);
  const quarter = Math.floor(sorted.length / 4);
  const low = Math.max(sorted[0], 2 * sorted[quarter]);
  const high = Math.min(sorted.at(-1), 2 * sorted.at(-1 - quarter));
  const bottom = Math.min(0, low), top = Math.max(high, ...best);
  return [1.05 * bottom, top + 0.06 * (top - bottom)];
}

function plot(xs, fixed, best) {
  const [low, high] = range(fixed, best), widest = xs.at(-1);
  const x = (value) => (WIDTH * value) / widest;
  const y = (value) => HEIGHT * Math.min(Math.max((high - value) / (high - low), -9), 9);
  const curve = (name, values) =>
    `<polyline class="${name}" points="${values.map((v, k) => `${x(xs[k])},${y(v)}`).join(" ")}"/>`;
  const rows = ticks(low, high).map((v) =>
    `<line x2="${WIDTH}" y1="${y(v)}" y2="${y(v)}"/>
     <text x="-6" y="${y(v) + 4}" text-anchor="end">${shown(v)}</text>`);
  const columns = ticks(0, widest).map((v) =>
    `<line x1="${x(v)}" x2="${x(v)}" y2="${HEIGHT}"/>
     <text x="${x(v)}" y="${HEIGHT + 16}" text-anchor="middle">${shown(v)}</text>`);
  return `<g transform="translate(${LEFT} ${TOP})">${rows.join("")}${columns.join("")}
    <text x="${WIDTH / 2}" y="${HEIGHT + 34}" text-anchor="middle">Observed signals per period, cq</text>
    <svg width="${WIDTH}" height="${HEIGHT}">
      <line class="pole" x1="${x(1)}" x2="${x(1)}" y2="${HEIGHT}"/>
      ${curve("fixed", fixed)}${curve("best", best)}
    </svg></g>`;
}

function draw() {
  const [signal, c, ridge] = data.sliders.map(({ key, values }) => {
    const input = byId(`slider-${key}`), value = values[input.valueAsNumber];
    input.ariaValueText = byId(`value-${key}`).value = value ? String(value) : "ridgeless";
    return input.valueAsNumber;
  });
  byId("optimal").textContent = shown(data.optimal[signal][c]);
  for (const panel of data.panels) {
    const fixed = panel.fixed[signal][c][ridge], best = panel.best[signal][c];
    const box = byId(`panel-${panel.key}`);
    box.querySelector("p").textContent =
      `With all signals: ${shown(fixed.at(-1))} chosen, ${shown(best.at(-1))} optimal`;
    box.querySelector("svg").innerHTML = plot(data.complexity[c], fixed, best);
  }
}

byId("sliders").addEventListener("input", draw);
draw();
