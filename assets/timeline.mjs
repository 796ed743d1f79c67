// Draws a stream's oddness over time, where the threshold is always at level 1.
import { byId, number } from "./dom.mjs";
import { onRestyle, readPalette } from "./paint.mjs";

const [LEFT, RIGHT, TOP, BOTTOM] = [34, 12, 12, 20];
const REACH = 5;

/** From 0 to 1. Linear up to the threshold, then ever tighter, so that one spike flattens nothing. */
const height = (level) => (level <= 1 ? 0.45 * Math.max(level + 0.3, 0) / 1.3 : 1 - 0.55 / level);

export class Timeline {
  constructor(onPick) {
    this.canvas = byId("timeline");
    const box = this.canvas.parentElement;
    const restyle = () => {
      this.palette = readPalette(box);
      [this.width, this.height] = [box.clientWidth, box.clientHeight];
      Object.assign(this.canvas, { width: this.width * devicePixelRatio, height: this.height * devicePixelRatio });
      this.draw();
    };
    onRestyle(box, restyle);
    // The bars move on between press and release, so it is the press that picks.
    this.canvas.addEventListener("pointerdown", ({ offsetX }) => {
      if (!this.line?.peaks.length) return;
      const row = (x) => Math.max(0, Math.round(this.line.start + ((x - LEFT) / (this.width - LEFT - RIGHT)) * this.line.span));
      const last = this.line.start + this.line.size * (this.line.peaks.length - 1);
      onPick(Math.min(row(offsetX - REACH), last), row(offsetX + REACH) + 1);
    });
  }

  show(line, drifts) {
    Object.assign(this, { line, drifts });
    this.draw();
  }

  /** The rows under review, as [first, last]. */
  highlight(rows) {
    this.chosen = rows;
    this.draw();
  }

  draw() {
    if (!this.line || !this.palette) return;
    const { palette, line } = this;
    const pen = this.canvas.getContext("2d");
    const [across, floor] = [this.width - LEFT - RIGHT, this.height - BOTTOM];
    const x = (row) => LEFT + ((row - line.start) / line.span) * across;
    const y = (level) => floor - height(level) * (floor - TOP);
    const band = (first, stop, least, colour) => {
      const [from, to] = [Math.max(x(first) - least, LEFT), x(stop) + least];
      pen.fillStyle = colour;
      if (to > from) pen.fillRect(from, TOP, to - from, floor - TOP);
    };
    const rule = (colour, dashes, ...ends) => {
      pen.beginPath();
      pen.setLineDash(dashes);
      pen.strokeStyle = colour;
      pen.moveTo(ends[0], ends[1]);
      pen.lineTo(ends[2], ends[3]);
      pen.stroke();
    };
    pen.reset();
    pen.scale(devicePixelRatio, devicePixelRatio);
    Object.assign(pen, { font: `11px ${palette.font}`, textBaseline: "middle" });

    const judged = line.peaks.findIndex((peak) => peak !== null);
    if (line.start === 0 && judged) {
      const stop = (judged < 0 ? line.peaks.length : judged) * line.size;
      band(0, stop, 0, palette.raised);
      pen.fillStyle = palette.muted;
      if (x(stop) - LEFT > 56) pen.fillText("Warm-up", LEFT + 5, floor - 10);
    }
    if (this.chosen) band(this.chosen[0], this.chosen[1] + 1, 4, palette["accent-wash"]);
    const bar = (line.size / line.span) * across;
    for (const alerts of [false, true]) {
      pen.fillStyle = alerts ? palette.ring : palette["line-strong"];
      line.peaks.forEach((peak, at) => {
        if (peak === null || peak > 1 !== alerts) return;
        pen.fillRect(LEFT + at * bar, y(peak), alerts ? Math.max(bar, 1.8) : bar + 0.3, floor - y(peak));
      });
    }
    rule(palette.text, [4, 3], LEFT, Math.round(y(1)) + 0.5, LEFT + across, Math.round(y(1)) + 0.5);
    pen.fillStyle = palette.accent;
    for (const at of this.drifts.filter((row) => row >= line.start).map((row) => Math.round(x(row)) + 0.5)) {
      rule(palette.accent, [1, 2], at, TOP, at, floor);
      pen.fill(new Path2D(`M${at - 5} ${TOP - 7}h10l-5 8z`));
    }
    Object.assign(pen, { fillStyle: palette.muted, textAlign: "right" });
    for (const level of [1, 2, 10]) pen.fillText(`${level}×`, LEFT - 6, y(level));
    const power = 10 ** Math.floor(Math.log10(line.span / 2));
    const step = power * (line.span / power > 10 ? 5 : line.span / power > 5 ? 2 : 1);
    pen.textAlign = "center";
    for (let row = Math.ceil(line.start / step) * step; x(row) < LEFT + across - 20; row += step) {
      pen.fillText(number(row), x(row), floor + 11);
    }
  }
}
