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
    const said = `${texts.threshold[at]}: recall ${texts.recall[at]}, precision ${texts.precision[at]}`;
    slider.setAttribute("aria-valuetext", said);
  });
}

function moveMarker(chart, marker, [x, y]) {
  Plotly.restyle(chart, { x: [[x]], y: [[y]] }, marker);
}

// Draws the report's figures from the top down, pausing after each so that the page stays usable.
(async () => {
  const common = {
    font: { family: getComputedStyle(document.body).fontFamily, size: 11.5, color: "#5b6577" },
    margin: { l: 8, r: 8, t: 8, b: 8 },
    showlegend: false,
    dragmode: false,
  };
  const config = { displayModeBar: false, responsive: true, typesetMath: false };
  const charts = [...document.querySelectorAll("[data-figure]")];
  for (const chart of charts) {
    const {
      data,
      layout: { height, ...layout },
    } = JSON.parse(chart.dataset.figure);
    if (height) chart.style.height = `${height}px`;
    await Plotly.newPlot(chart, data, { ...common, ...layout }, config);
    const marker = data.findIndex((trace) => trace.meta);
    if (marker >= 0) follow((at) => moveMarker(chart, marker, data[marker].meta[at]));
    // Timers crawl in a background tab, where nobody is scrolling anyway.
    if (!document.hidden) await new Promise((resume) => setTimeout(resume));
  }
  document.body.dataset.drawn = charts.length;
})();
