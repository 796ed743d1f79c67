// Wires the review page together: card, map and the tabs under it.
import { startActions } from "./actions.mjs";
import { byId, call, number, onAttribute, oneAtATime, setText, sleep, tellDash, toast, whileBusy } from "./dom.mjs";
import { readFrame } from "./frame.mjs";
import { Labelling } from "./labelling.mjs";
import { startLasso } from "./lasso.mjs";
import { RowMap } from "./map.mjs";

function describe(frame) {
  const { replay, total, flagged, rings, axes, points } = frame;
  const variance = frame.flat ? "At most one direction varies" : `Shows ${Math.round(100 * frame.variance)}% of the variance`;
  const circled = rings < flagged ? `${number(rings)} of ${number(flagged)}` : number(flagged);
  const parts = [!axes.length && variance, `${circled} circled`, points.dense && "darker is denser"];
  setText(byId("map-caption"), parts.filter(Boolean).join(" · "));
  byId("map-panel").setAttribute("data-basis", frame.basis ?? "");
  const rows = replay && `Rows ${number(replay.first + 1)}–${number(replay.seen)} of ${number(total)}`;
  const position = replay ? replay.error || rows + (replay.behind ? " · at full speed" : "") : "";
  setText(byId("replay-position"), position);
  const state = replay ? (replay.playing ? "playing" : "paused") : "off";
  if (byId("map-panel").dataset.replay !== state) byId("map-panel").dataset.replay = state;
}

/** Wraps `work` so that it runs only once calls have stopped for `ms`. */
function afterPause(ms, work) {
  let timer;
  return () => {
    clearTimeout(timer);
    timer = setTimeout(work, ms);
  };
}

export function startReview(page) {
  const api = `/api/reviews/${page.dataset.review}`;
  const highlight = document.head.appendChild(document.createElement("style"));
  const look = () => JSON.parse(byId("revision").dataset.look ?? "{}");
  const grid = () => document.querySelector("#grid .ag-header") && dash_ag_grid.getApi("grid");
  let frame;
  let lastPolled = Date.now();
  let lastSynced = 0;
  let taught = false;

  // Redrawing these costs a frame or two, so they wait for a pause between keys.
  const refreshDrawer = afterPause(350, () => {
    const { token } = byId("selection").dataset;
    if (taught && token) tellDash("recount", { data: { token, at: Date.now() } });
    if (taught) grid()?.refreshInfiniteCache();
    taught = false;
    tellDash("pause-after", { data: { row: labelling.painted.row, at: Date.now() } });
  });

  const refreshMap = oneAtATime(async () => {
    const before = frame;
    const wanted = { ...look(), box: map.box, selection: byId("selection").dataset.token || null };
    const known = { version: frame?.version ?? 0, stamp: frame?.stamp ?? "" };
    const query = new URLSearchParams({ ...known, row: labelling.painted.row ?? "", look: JSON.stringify(wanted) });
    try {
      frame = readFrame(await (await call(`${api}/frame?${query}`)).arrayBuffer(), before);
    } catch {
      // The label panel says what is wrong, and calls for the map again once all is well.
      await sleep(500);
      return labelling.sync();
    }
    await new Promise(requestAnimationFrame);
    map.show(frame);
    describe(frame);
    if (before && frame.view !== before.view) labelling.restart();
    // Keep the cards that come next as fresh as the window.
    if (frame.replay && (!frame.replay.playing ? before?.version !== frame.version : Date.now() - lastSynced > 1000)) {
      lastSynced = Date.now();
      labelling.sync();
    }
    if (frame.replay?.playing) refreshMap();
  });

  const map = new RowMap({
    onPick: (row) => labelling.pick(row).catch(toast),
    describe: (row) => labelling.card(row),
    onZoom: afterPause(120, () => (frame?.points.cropped || frame?.axes.length) && refreshMap()),
  });
  const first = location.search.match(/[?&]row=(\d+)/)?.[1] ?? null;
  const labelling = new Labelling(page.dataset.review, api, first && Number(first), {
    onShow(card) {
      map.highlight(card);
      highlight.textContent = `#grid [row-id="${card.row}"] { background: var(--accent-wash); }
        #advice [data-pick="${card.row}"] { border-color: var(--accent); background: var(--accent-wash); }`;
      if ((frame?.axes.length || frame?.replay) && frame.current.row !== card.row) refreshMap();
      refreshDrawer();
    },
    onStored(events) {
      taught ||= events > 0;
      if (events) refreshDrawer();
      refreshMap();
    },
    onWaiting() {
      if (Date.now() - lastPolled < 2000) return;
      lastPolled = Date.now();
      tellDash("poll", { data: lastPolled });
    },
  });
  startActions(api, labelling);
  // The search waits for a pause in the typing before Dash hears of it.
  byId("drawer").addEventListener("input", () => whileBusy(sleep(500)));
  startLasso(map, (lasso) => tellDash("picked", { data: { lasso, axes: look().axes } }));

  onAttribute(byId("revision"), "data-revision", () => {
    taught = true;
    labelling.sync();
    refreshDrawer();
  });
  // Answers and settings may have been changed in another tab.
  addEventListener("focus", () => tellDash("poll", { data: `returned ${Date.now()}` }));
  onAttribute(byId("revision"), "data-look", () => whileBusy(refreshMap()));
  onAttribute(byId("selection"), "data-token", () => {
    grid()?.setRowCount(1, false);
    grid()?.purgeInfiniteCache();
    refreshMap();
    refreshDrawer();
  });
}
