// Recent inputs against the training data.
import { clear, drawDrift } from "./charts.js";
import { $, element, ifChanged, span } from "./dom.js";

const MAX_CHARTS = 6;

export const showDrift = ifChanged((drift, failure) => {
  clear($("drift-charts"));
  $("drift-status").textContent = drift ? (drift.note ?? status(drift)) : (failure?.message ?? "");
  $("drift-status").className = failure || drift?.drifted.length ? "problem" : "";
  if (!drift || drift.note) return;
  const furthest = drift.features.toSorted(
    (a, b) => b.drifted - a.drifted || b.distance - a.distance,
  );
  const charts = furthest.slice(0, MAX_CHARTS).map((feature) => [addFigure(feature), feature]);
  charts.forEach(([chart, feature]) => drawDrift(chart, feature));
});

function status({ rows, drifted, features }) {
  const recent = `the last ${rows.toLocaleString("en")} rows`;
  if (!drifted.length) return `No feature has drifted in ${recent}.`;
  const named = drifted.slice(0, 10).join(", ") + (drifted.length > 10 ? " and others" : "");
  return `${drifted.length} of ${features.length} features drifted in ${recent}: ${named}.`;
}

function addFigure({ name, drifted }) {
  const chart = element("div", {
    className: "chart",
    role: "img",
    ariaLabel: `${name}: recent and training values`,
  });
  const badge = drifted ? span("badge warning", "drifted") : span("badge", "steady");
  $("drift-charts").append(
    element("figure", {}, element("figcaption", {}, span("name", name), " ", badge), chart),
  );
  return chart;
}
