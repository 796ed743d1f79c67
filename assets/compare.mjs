// The Compare page: keys for the blind round, and charts as images.

function answerByKey({ key, repeat, ctrlKey, metaKey, altKey, target }) {
  if (repeat || ctrlKey || metaKey || altKey || target.closest("input, dialog, .menu")) return;
  const buttons = [...document.querySelectorAll("#blind [aria-keyshortcuts]")];
  buttons.find((button) => button.ariaKeyShortcuts === key.toUpperCase())?.click();
}

function saveImage(button) {
  const plot = button.closest(".chart").querySelector(".js-plotly-plot");
  if (!plot) return;
  // Away from the page, an image needs its own background, and a legend in place of the board.
  const named = plot.data.some((trace) => trace.name);
  const layout = { ...structuredClone(plot.layout), paper_bgcolor: "white", showlegend: named };
  const size = { width: Math.max(plot.clientWidth, 640), height: Math.max(plot.clientHeight, 400) };
  const filename = button.dataset.image.toLowerCase().replace(/\W+/g, "-");
  window.Plotly.downloadImage({ data: plot.data, layout }, { ...size, format: "png", scale: 2, filename });
}

export function startCompare(page) {
  document.addEventListener("keydown", answerByKey);
  page.addEventListener("click", ({ target }) => {
    const button = target.closest("[data-image]");
    if (button) saveImage(button);
  });
}
