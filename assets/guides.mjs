// What is drawn on the map besides its rows: frame, axes, legend and outlines.

function label(pen, palette, text, x, y, align) {
  Object.assign(pen, { textAlign: align, lineWidth: 4, lineJoin: "round", strokeStyle: palette.panel });
  pen.strokeText(text, x, y);
  pen.fillText(text, x, y);
}

/** `pen` is in CSS pixels, and `at` turns map coordinates into them. */
export function paintGuides(pen, frame, outline, at, [width, height], palette) {
  const box = (left, right, bottom, top) => {
    const [[x0, y0], [x1, y1]] = [at(left, top), at(right, bottom)];
    return [Math.round(x0) + 0.5, Math.round(y0) + 0.5, Math.round(x1 - x0), Math.round(y1 - y0)];
  };
  pen.strokeStyle = palette["line-strong"];
  pen.setLineDash([2, 5]);
  pen.strokeRect(...box(-1, 1, -1, 1));
  Object.assign(pen, { strokeStyle: palette.accent, lineWidth: 1.5 });
  pen.setLineDash([6, 4]);
  if (frame.rule) pen.strokeRect(...box(...frame.rule));
  pen.beginPath();
  for (const corner of outline) pen.lineTo(...at(...corner));
  pen.closePath();
  pen.stroke();
  pen.setLineDash([]);

  Object.assign(pen, { font: `11.5px ${palette.font}`, fillStyle: palette.muted, textBaseline: "middle" });
  const [across, up] = frame.axes;
  if (across) {
    for (const [x, text] of across.ticks) label(pen, palette, text, at(x, 0)[0], height - 10, "center");
    for (const [y, text] of up.ticks) label(pen, palette, text, 8, at(0, y)[1], "left");
    Object.assign(pen, { font: `600 11.5px ${palette.font}`, fillStyle: palette.text });
    label(pen, palette, `${across.name} →`, width - 8, height - 26, "right");
    label(pen, palette, `↑ ${up.name}`, 8, 12, "left");
  }
  pen.font = `11.5px ${palette.font}`;
  frame.points.legend.forEach(([colour, text], line) => {
    const y = 56 + 17 * line;
    pen.fillStyle = palette.text;
    label(pen, palette, text.slice(0, 24), width - 24, y, "right");
    pen.fillStyle = `rgb(${palette.points[colour]})`;
    pen.fillRect(width - 18, y - 5, 10, 10);
  });
}
