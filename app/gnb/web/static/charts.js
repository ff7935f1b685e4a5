// The playground's plotly charts.

const INK = "#1c2433";
const MAX_CATEGORIES = 8;
const LABEL_LINE = /.{1,18}(?= |$)|.{1,18}/gu; // up to a space, if there is one
const FONT = { family: getComputedStyle(document.body).fontFamily, size: 11, color: "#5b6577" };
const BARE = { showgrid: false, zeroline: false, fixedrange: true };

const escaped = (text) =>
  text.replaceAll("&", "&amp;").replaceAll("<", "&lt;").replaceAll(">", "&gt;");

/** Plotly reads tags in labels, and does not wrap them. A third line is cut. */
function label(text) {
  const lines = text.match(LABEL_LINE) ?? [];
  return lines.slice(0, 2).map(escaped).join("<br>") + (lines.length > 2 ? "…" : "");
}

function draw(chart, traces, layout) {
  const common = {
    font: FONT,
    margin: { l: 0, r: 0, t: 4, b: 18 },
    separators: ".", // none between thousands, which would spoil a year
    showlegend: false,
  };
  const config = { staticPlot: true, responsive: true, typesetMath: false };
  Plotly.react(chart, traces, { ...common, ...layout }, config);
}

/** Plotly holds on to a chart through a listener on the window, until it is purged. */
export function clear(container) {
  container.querySelectorAll(".js-plotly-plot").forEach((chart) => Plotly.purge(chart));
  container.replaceChildren();
}

/** `value` is null if it was not measured. One beyond the range is pointed to from the edge. */
export function drawBells(chart, { curves: points, range: { min, max } }, classes, value) {
  const curves = classes.map(({ name, colour }) => ({
    x: points[name].values,
    y: points[name].densities,
    line: { color: colour, width: 2 },
    mode: "lines",
    fill: "tozeroy",
    fillcolor: colour + (classes.length > 4 ? "0d" : "26"),
  }));
  const peaks = curves.map(({ y }) => Math.max(...y)).sort((a, b) => b - a);
  const top = 1.1 * Math.min(peaks[0], 6 * peaks[1]); // a needle must not flatten the rest
  const inside = value !== null && min <= value && value <= max;
  draw(chart, inside ? [...curves, ...marks(curves, value, top)] : curves, {
    xaxis: { ...BARE, range: [min, max] },
    yaxis: { ...BARE, range: [0, top], visible: false },
    annotations: inside || value === null ? [] : [pointer(value, value > max)],
  });
}

/** Interpolate geometrically: beside a narrow peak, a straight line would fall far too slowly. */
function heightAt({ x, y }, value) {
  const at = x.findIndex((each, place) => place > 0 && each >= value);
  const share = (value - x[at - 1]) / (x[at] - x[at - 1]);
  return y[at - 1] ** (1 - share) * y[at] ** share;
}

function marks(curves, value, top) {
  const color = curves.map(({ line }) => line.color);
  return [
    { x: [value, value], y: [0, top], mode: "lines", line: { color: INK, width: 1.5 } },
    {
      x: curves.map(() => value),
      y: curves.map((curve) => Math.min(heightAt(curve, value), top)),
      mode: "markers",
      cliponaxis: false,
      marker: { color, size: 10, line: { color: "white", width: 1.5 } },
    },
  ];
}

function pointer(value, above) {
  const text = above ? `${value} →` : `← ${value}`;
  const place = { xref: "paper", yref: "paper", x: Number(above), y: 1 };
  return {
    ...place,
    text,
    showarrow: false,
    bgcolor: "#fff3df",
    font: { color: "#8a4600", size: 13 },
  };
}

const namedAxis = (names) => ({
  ...BARE,
  tickvals: [...names.keys()],
  ticktext: names.map(label),
  automargin: true,
});
const barLayout = (names) => ({ xaxis: namedAxis(names), yaxis: { visible: false }, bargap: 0.35 });

/** Each class's share of the commonest categories, with the chosen one standing out. */
export function drawCategories(chart, { categories, frequencies }, classes, value) {
  const size = (at) =>
    categories[at] === value ? Infinity : Math.max(...classes.map((of) => frequencies[of.at][at]));
  const shown = [...categories.keys()]
    .sort((a, b) => size(b) - size(a))
    .slice(0, MAX_CATEGORIES)
    .sort((a, b) => a - b);
  const opacity = shown.map((at) => (categories[at] === value ? 1 : 0.3));
  const bars = classes.map((of) => ({
    type: "bar",
    y: shown.map((at) => frequencies[of.at][at]),
    marker: { color: of.colour, opacity },
  }));
  draw(chart, bars, barLayout(shown.map((at) => categories[at])));
}

export function drawCount(chart, { frequencies }, classes) {
  const y = classes.map(({ at }) => frequencies[at]);
  const bars = {
    type: "bar",
    y,
    texttemplate: "%{y:.2~%} of counts",
    marker: { color: classes.map((of) => of.colour) },
  };
  draw(chart, [bars], barLayout(classes.map((of) => of.title)));
}

export function drawDrift(chart, { bins, training, live }) {
  const used = [...bins.keys()].filter((at) => training[at] || live[at]);
  const bars = (name, shares, color, width) => ({
    type: "bar",
    name,
    width,
    y: used.map((at) => shares[at]),
    marker: { color },
  });
  const every = Math.ceil(used.length / 6);
  // Counted from the end, so that the bar of missing values is never taken for the highest ones.
  const tickvals = [...used.keys()].filter((place) => (used.length - 1 - place) % every === 0);
  draw(chart, [bars("training", training, "#cdd3de", 0.9), bars("recent", live, INK, 0.4)], {
    barmode: "overlay",
    showlegend: true,
    legend: { orientation: "h", y: 1, yanchor: "bottom" },
    xaxis: { ...namedAxis(tickvals.map((place) => bins[used[place]])), tickvals },
    yaxis: { tickformat: ".0%", automargin: true, gridcolor: "#eceef2" },
  });
}
