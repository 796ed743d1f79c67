// Draws rows on a canvas. `view` turns map coordinates into its pixels: x * sx + ox, y * sy + oy.
import { onAttribute } from "./dom.mjs";

const CLUSTERS = 8;
const SHADES = 16;
const MARKS = ["normal", "unsure", "anomaly", "ring"];

/** The theme's colours. CSS resolves them, so that they are written once. */
export function readPalette(parent) {
  const probe = parent.appendChild(document.createElement("i"));
  const read = (name) => {
    probe.style.color = `var(--${name})`;
    return getComputedStyle(probe).color;
  };
  const palette = Object.fromEntries([...MARKS, "text", "muted", "accent", "accent-wash", "raised", "panel", "line-strong"].map((name) => [name, read(name)]));
  const channels = (name) => read(name).match(/\d+/g).slice(0, 3).map(Number);
  const stops = ["low", "middle", "high"].map((stop) => channels(`shade-${stop}`));
  const shade = (_, at) => {
    const along = (2 * at) / (SHADES - 1);
    const [from, to] = stops.slice(along > 1);
    return from.map((channel, i) => Math.round(channel + (to[i] - channel) * (along - (along > 1))));
  };
  // In the order of oddsift/service/looks.py.
  palette.points = [
    ...Array.from({ length: CLUSTERS }, (_, at) => channels(`cluster-${at}`)),
    ...Array.from({ length: SHADES }, shade),
    ...["line-strong", "anomaly", "normal"].map(channels),
  ];
  palette.font = getComputedStyle(probe).fontFamily;
  probe.remove();
  return palette;
}

/** Calls `restyle` now, and whenever the size of `box` or the theme changes. */
export function onRestyle(box, restyle) {
  restyle();
  new ResizeObserver(restyle).observe(box);
  onAttribute(document.documentElement, "data-theme", restyle);
  matchMedia("(prefers-color-scheme: dark)").addEventListener("change", restyle);
}

/** Writes pixels directly, which stays quick where a path per point would not. */
export function paintPoints(image, { xy, kinds, opacities, cropped, dense }, view, palette) {
  const { width, height, data } = image;
  const crowd = cropped ? kinds.length : kinds.length / view.zoom;
  const radius = dense ? width / 700 : view.ratio * (crowd < 1000 ? 3 : crowd < 8000 ? 2.2 : crowd < 40000 ? 1.4 : 0.9);
  const opacity = (crowd < 8000 || dense ? 0.75 : 0.5) / 255;
  data.fill(0);
  for (let i = 0; i < kinds.length; i++) {
    const x = xy[2 * i] * view.sx + view.ox - 0.5;
    const y = xy[2 * i + 1] * view.sy + view.oy - 0.5;
    const colour = palette.points[kinds[i]];
    const alpha = opacity * opacities[i];
    // Faint points never add up to more than twice their own strength, or a crowd would hide the rest.
    const most = Math.min(255, 2 * opacities[i]);
    const right = Math.min(width - 1, x + radius + 0.5);
    const bottom = Math.min(height - 1, y + radius + 0.5);
    for (let py = Math.max(0, Math.ceil(y - radius - 0.5)); py <= bottom; py++) {
      for (let px = Math.max(0, Math.ceil(x - radius - 0.5)); px <= right; px++) {
        const cover = radius + 0.5 - Math.sqrt((px - x) * (px - x) + (py - y) * (py - y));
        if (cover <= 0) continue;
        const at = 4 * (py * width + px);
        if (data[at + 3] > most) continue;
        data[at] = colour[0];
        data[at + 1] = colour[1];
        data[at + 2] = colour[2];
        data[at + 3] += (most - data[at + 3]) * alpha * Math.min(cover, 1);
      }
    }
  }
}

const SHAPES = {
  normal: "M-3.5-3.5h7v7h-7z",
  unsure: "M-4.5-1.7h9v3.4h-9z",
  anomaly: "M0-6.2 6.2 0 0 6.2-6.2 0z",
};
const TRIANGLE = new Path2D("M0-10 9.5 7h-19z");
const SPRITE = 20;

/** One small image for each kind of mark. Shapes differ as well as colours. */
export function makeSprites(palette, ratio, crowded) {
  return MARKS.map((kind) => {
    const sprite = new OffscreenCanvas(Math.ceil(SPRITE * ratio), Math.ceil(SPRITE * ratio));
    const pen = sprite.getContext("2d");
    pen.setTransform(ratio, 0, 0, ratio, sprite.width / 2, sprite.height / 2);
    pen.fillStyle = palette[kind];
    if (kind === "ring") {
      Object.assign(pen, { strokeStyle: palette.ring, lineWidth: crowded ? 0.9 : 1.6 });
      pen.arc(0, 0, crowded ? 4 : 7.5, 0, 2 * Math.PI);
      pen.stroke();
      pen.fillRect(-0.75, -0.75, 1.5, 1.5);
    } else {
      Object.assign(pen, { strokeStyle: palette.panel, lineWidth: 2 });
      pen.stroke(new Path2D(SHAPES[kind]));
      pen.fill(new Path2D(SHAPES[kind]));
    }
    return sprite;
  });
}

export function paintMarks(pen, { marks, centroids }, view, palette, sprites) {
  const { sx, sy, ox, oy, ratio } = view;
  pen.reset();
  const half = sprites[0].width / 2;
  marks.kinds.forEach((kind, i) => {
    pen.globalAlpha = marks.opacities[i] / 255;
    pen.drawImage(sprites[kind], marks.xy[2 * i] * sx + ox - half, marks.xy[2 * i + 1] * sy + oy - half);
  });
  pen.globalAlpha = 1;
  for (const [x, y, colour] of centroids) {
    pen.setTransform(ratio, 0, 0, ratio, x * sx + ox, y * sy + oy);
    Object.assign(pen, { lineJoin: "round", lineWidth: 5, strokeStyle: palette.panel });
    pen.stroke(TRIANGLE);
    Object.assign(pen, { lineWidth: 1.5, strokeStyle: palette.text, fillStyle: `rgb(${palette.points[colour]})` });
    pen.fill(TRIANGLE);
    pen.stroke(TRIANGLE);
  }
}
