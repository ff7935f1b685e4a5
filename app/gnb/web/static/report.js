const slider = document.getElementById("threshold");

/** Call `show` with the slider's position, now and whenever it moves. */
function follow(show) {
  slider.addEventListener("input", () => show(slider.valueAsNumber));
  show(slider.valueAsNumber);
}

if (slider) {
  const texts = JSON.parse(slider.dataset.texts);
  slider.hidden = false;
  follow((at) => {
    for (const each of document.querySelectorAll("[data-shows]"))
      each.textContent = texts[each.dataset.shows][at];
    const { threshold, recall, precision } = texts;
    const said = `${threshold[at]}: recall ${recall[at]}, precision ${precision[at]}`;
    slider.setAttribute("aria-valuetext", said);
  });
}

function moveMarker(chart, marker, [x, y]) {
  Plotly.restyle(chart, { x: [[x]], y: [[y]] }, marker);
}

const charts = [...document.querySelectorAll("[data-figure]")];

function draw(chart) {
  const { data, layout: own } = JSON.parse(chart.dataset.figure);
  const { height, footnotes, ...layout } = own;
  const common = {
    font: { family: getComputedStyle(document.body).fontFamily, size: 11.5, color: "#5b6577" },
    margin: { l: 8, r: 8, t: 8, b: 8 },
    hoverlabel: { namelength: -1 },
    separators: ".", // none between thousands, which would spoil a year
    showlegend: false,
    dragmode: false,
  };
  const config = { displayModeBar: false, responsive: true, typesetMath: false };
  if (height) chart.style.height = `${height}px`;
  const drawing = Plotly.newPlot(chart, data, { ...common, ...layout }, config);
  const marker = data.findIndex((trace) => trace.meta);
  if (marker >= 0) follow((at) => moveMarker(chart, marker, data[marker].meta[at]));
  return drawing;
}

/** The browser does not wait for a resize before it prints, so every chart is fitted at once. */
function fit(onPaper) {
  document.documentElement.classList.toggle("paper", onPaper);
  for (const chart of charts) {
    if (chart.data) Plotly.relayout(chart, { autosize: true });
    else draw(chart);
  }
}

addEventListener("beforeprint", () => fit(true));
addEventListener("afterprint", () => fit(false));

// From the top down, pausing after each so that the page stays usable.
(async () => {
  for (const chart of charts) {
    if (!chart.data) await draw(chart);
    // Timers crawl in a background tab, where nobody is scrolling anyway.
    if (!document.hidden) await new Promise((resume) => setTimeout(resume));
  }
  document.body.dataset.drawn = charts.length;
})();
