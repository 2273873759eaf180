// Draws the charts that charts.py describes. Plotly is large, so the page does not wait for it.
const plotly = new Promise((onload) => {
  document.head.append(Object.assign(document.createElement("script"), { src: "plotly.min.js", onload }));
});
const drawn = new Set();
const hasMouse = matchMedia("(hover: hover)").matches;
const CONFIG = {
  displaylogo: false,
  modeBarButtons: [["zoom2d", "pan2d", "resetScale2d"]],
  showTips: false,
};
const AXIS = { showgrid: false, zeroline: false, showline: true, ticks: "outside", ticklen: 4 };

// Names along the horizontal axis shrink until they all fit.
const tickSize = (width, { tickvals = [] }) => Math.min(12, width / 2.2 / tickvals.length);

function layoutOf({ xaxis, yaxis, title, showlegend, ...rest }, width) {
  const styled = (axis) => ({
    ...AXIS,
    ...axis,
    // Finding a margin draws the chart again, so only names get one.
    automargin: Boolean(axis.tickvals),
    title: { ...axis.title, standoff: 6, font: { size: 13 } },
    ...(axis.type === "date" ? {} : { hoverformat: ".6~g", exponentformat: "e" }),
  });
  return {
    ...rest,
    width,
    xaxis: { ...styled(xaxis), tickfont: { size: tickSize(width, xaxis) } },
    yaxis: styled(yaxis),
    title: { ...title, font: { size: 14 }, yref: "container", y: 1, yanchor: "top", pad: { t: 6 } },
    showlegend,
    legend: { orientation: "h", x: 0, y: 1, yanchor: "bottom", traceorder: "normal", font: { size: 11 } },
    margin: { l: 66, r: 12, t: 12 + (title.text ? 20 : 0) + (showlegend ? 30 : 0), b: 44 },
    font: { family: getComputedStyle(document.body).fontFamily, size: 12, color: "#22303c" },
    barmode: "overlay",
    // A finger scrolls the page until the zoom tool is chosen.
    dragmode: hasMouse ? "zoom" : false,
  };
}

// Panels that share their horizontal axis are zoomed together.
function zoomAlike(chart) {
  const range = chart.layout.xaxis.range;
  for (const other of chart.parentElement.children) {
    if (other.group === chart.group && other.layout && `${other.layout.xaxis.range}` !== `${range}`) {
      Plotly.relayout(other, { "xaxis.range": [...range] });
    }
  }
}

const sizes = new ResizeObserver((entries) => {
  for (const { target: chart } of entries) {
    const width = chart.clientWidth;
    if (!width || width === chart.layout.width) continue;
    Plotly.relayout(chart, { width, "xaxis.tickfont.size": tickSize(width, chart.layout.xaxis) });
  }
});

export async function drawCharts() {
  await plotly;
  for (const chart of drawn) {
    if (chart.isConnected) continue;
    sizes.unobserve(chart);
    Plotly.purge(chart);
    drawn.delete(chart);
  }
  for (const chart of document.querySelectorAll("[data-chart]")) {
    if (!chart.offsetParent) continue;
    const { data, layout, group } = JSON.parse(chart.dataset.chart);
    delete chart.dataset.chart;
    chart.group = group;
    Plotly.newPlot(chart, data, layoutOf(layout, chart.clientWidth), CONFIG);
    chart.on("plotly_relayout", () => zoomAlike(chart));
    drawn.add(chart);
    sizes.observe(chart);
  }
}
