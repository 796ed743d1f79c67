// Keeps the canvases over Plotly's axes, and finds the row under the pointer.
import { byId, number, whenDrawn } from "./dom.mjs";
import { paintGuides } from "./guides.mjs";
import { makeSprites, onRestyle, paintMarks, paintPoints, readPalette } from "./paint.mjs";

const REACH = 12;

export class RowMap {
  constructor({ onPick, describe, onZoom = () => {} }) {
    Object.assign(this, { onPick, describe, onZoom, box: null, outline: [] });
    this.stage = byId("map-stage");
    const edge = Number(this.stage.dataset.edge);
    this.home = [-edge, edge];
    this.ranges = { x: [...this.home], y: [...this.home] };
    const restyle = () => {
      this.palette = readPalette(this.stage);
      this.sprites = [false, true].map((crowded) => makeSprites(this.palette, devicePixelRatio, crowded));
      this.resize();
    };
    onRestyle(this.stage, restyle);
    whenDrawn("#map .js-plotly-plot .main-svg").then((svg) => this.followAxes(svg.closest(".js-plotly-plot")));
    this.followPointer();
  }

  show(frame) {
    const moved = frame.points !== this.frame?.points;
    this.frame = frame;
    this.draw(moved);
  }

  highlight(card) {
    this.card = card;
    // A card knows its place only on a map that stands still on the main directions.
    const { replay, first, axes, current } = this.frame ?? {};
    const fromFrame = ((replay || first >= 0) && card?.row >= 0) || axes?.length;
    const place = fromFrame ? current.row === card?.row && current.place : card?.place;
    const ring = byId("map-current");
    ring.style.display = place?.length ? "block" : "none";
    if (place?.length) this.moveTo(ring, place);
  }

  pixelOf([x, y]) {
    const { sx, sy, ox, oy, ratio } = this.view;
    return [(x * sx + ox) / ratio, (y * sy + oy) / ratio];
  }

  placeOf({ clientX, clientY }) {
    const { sx, sy, ox, oy, ratio } = this.view;
    const box = this.stage.getBoundingClientRect();
    return [((clientX - box.left) * ratio - ox) / sx, ((clientY - box.top) * ratio - oy) / sy];
  }

  moveTo(element, place) {
    element.style.translate = this.pixelOf(place).map((pixels) => `${pixels}px`).join(" ");
  }

  resize() {
    const width = Math.max(1, Math.round(this.stage.clientWidth * devicePixelRatio));
    const height = Math.max(1, Math.round(this.stage.clientHeight * devicePixelRatio));
    for (const canvas of this.stage.querySelectorAll(":scope > canvas")) Object.assign(canvas, { width, height });
    this.image = new ImageData(width, height);
    this.draw(true);
  }

  draw(moved) {
    const { x, y } = this.ranges;
    const sx = this.image.width / (x[1] - x[0]);
    const sy = -this.image.height / (y[1] - y[0]);
    const zoom = (2 * this.home[1]) / (x[1] - x[0]);
    this.view = { sx, sy, ox: -x[0] * sx, oy: -y[1] * sy, zoom, ratio: devicePixelRatio };
    if (!this.frame) return;
    if (moved) {
      paintPoints(this.image, this.frame.points, this.view, this.palette);
      byId("map-points").getContext("2d").putImageData(this.image, 0, 0);
    }
    const sprites = this.sprites[Number(this.frame.rings / zoom > 120)];
    const pen = byId("map-marks").getContext("2d");
    paintMarks(pen, this.frame, this.view, this.palette, sprites);
    const { ratio } = this.view;
    pen.setTransform(ratio, 0, 0, ratio, 0, 0);
    const size = [this.image.width / ratio, this.image.height / ratio];
    paintGuides(pen, this.frame, this.outline, (...place) => this.pixelOf(place), size, this.palette);
    this.stage.toggleAttribute("data-own-axes", this.frame.axes.length > 0);
    this.highlight(this.card);
  }

  followAxes(plot) {
    let waiting = false;
    const follow = (changes) => {
      for (const axis of ["x", "y"]) {
        const settled = plot.layout[`${axis}axis`].range;
        this.ranges[axis] = settled.map((end, at) => changes[`${axis}axis.range[${at}]`] ?? end);
      }
      const isHome = [this.ranges.x, this.ranges.y].every((range) => String(range) === String(this.home));
      this.stage.toggleAttribute("data-zoomed", !isHome);
      this.box = isHome ? null : [...this.ranges.x, ...this.ranges.y];
      this.onZoom();
      if (waiting) return;
      waiting = true;
      requestAnimationFrame(() => {
        waiting = false;
        this.draw(true);
      });
    };
    plot.on("plotly_relayouting", follow);
    plot.on("plotly_relayout", follow);
    byId("reset-zoom").onclick = () =>
      Plotly.relayout(plot, { "xaxis.range": [...this.home], "yaxis.range": [...this.home] });
  }

  /** The row nearest the pointer and its place. A marked row wins over the crowd behind it. */
  rowAt(event) {
    if (!this.frame) return null;
    const { sx, sy, ratio } = this.view;
    const [x, y] = this.placeOf(event);
    let [found, least] = [null, (REACH * ratio) ** 2];
    for (const [{ rows, xy }, handicap] of [[this.frame.marks, 0], [this.frame.points, 9 * ratio ** 2]]) {
      for (let i = 0; i < rows.length; i++) {
        const distance = ((xy[2 * i] - x) * sx) ** 2 + ((xy[2 * i + 1] - y) * sy) ** 2 + handicap;
        if (distance < least) [found, least] = [{ row: rows[i], place: xy.subarray(2 * i, 2 * i + 2) }, distance];
      }
    }
    return found;
  }

  followPointer() {
    const tip = byId("map-tip");
    let hovered, timer, pressed;
    const hover = (hit) => {
      if (hit?.row === hovered?.row) return;
      hovered = hit;
      clearTimeout(timer);
      this.stage.toggleAttribute("data-hovering", Boolean(hit));
      if (!hit) return;
      tip.innerHTML = `<strong>Row ${number(hit.row + 1)}</strong>`;
      this.moveTo(tip, hit.place);
      tip.classList.toggle("leftwards", hit.place[0] > (this.ranges.x[0] + this.ranges.x[1]) / 2);
      tip.classList.toggle("upwards", hit.place[1] < (this.ranges.y[0] + this.ranges.y[1]) / 2);
      timer = setTimeout(async () => {
        const card = await this.describe(hit.row).catch(() => null);
        if (!card || hovered !== hit) return;
        if (card.rank) tip.firstChild.append(` · rank ${number(card.rank)}`);
        tip.append(card.summary);
      }, 60);
    };
    const onPlot = (event) => event.target.closest("#map");
    this.stage.addEventListener("pointermove", (event) => hover(onPlot(event) && !event.buttons ? this.rowAt(event) : null));
    this.stage.addEventListener("pointerleave", () => hover(null));
    this.stage.addEventListener("pointerdown", (event) => {
      pressed = onPlot(event) && !event.button && { event, hit: this.rowAt(event) };
    });
    // Plotly covers the page during a drag, so the release does not land on the map.
    window.addEventListener("pointerup", ({ clientX, clientY }) => {
      const still = pressed && Math.hypot(clientX - pressed.event.clientX, clientY - pressed.event.clientY) < 4;
      if (still && pressed.hit) this.onPick(pressed.hit.row);
      pressed = null;
    });
  }
}
