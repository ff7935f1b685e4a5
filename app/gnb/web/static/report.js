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
    // Timers crawl in a background tab, where nobody is scrolling anyway.
    if (!document.hidden) await new Promise((resume) => setTimeout(resume));
  }
  document.body.dataset.drawn = charts.length;
})();
