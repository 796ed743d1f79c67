// Wires the review page together: keys, card, map and table.
import { byId, call, number, onAttribute, oneAtATime, setText, sleep, tellDash } from "./dom.mjs";
import { readFrame } from "./frame.mjs";
import { Labelling } from "./labelling.mjs";
import { RowMap } from "./map.mjs";

const KEYS = { a: "anomaly", n: "normal", u: "unsure", z: "undo", "?": "help" };
const TYPING = "input, textarea, select, [role=listbox], dialog";

function describe(frame) {
  const { replay, total, held, flagged, rings } = frame;
  const shown = frame.flat
    ? "Only one direction varies"
    : `Shows ${Math.round(100 * frame.variance)}% of the variance`;
  const circled = rings < flagged ? `${number(rings)} of ${number(flagged)}` : number(flagged);
  const sampled = frame.points.rows.length < held ? ` · ${number(frame.points.rows.length)} rows drawn` : "";
  setText(byId("map-caption"), `${shown} · ${circled} circled${sampled}`);
  byId("map-panel").toggleAttribute("data-clean", frame.clean);
  const rows = replay && `Rows ${number(replay.first + 1)}–${number(replay.seen)} of ${number(total)}`;
  const position = replay ? replay.error || rows + (replay.behind ? " · at full speed" : "") : "";
  setText(byId("replay-position"), position);
  const state = replay ? (replay.playing ? "playing" : "paused") : "off";
  if (byId("map-panel").dataset.replay !== state) byId("map-panel").dataset.replay = state;
}

export function startReview(page) {
  const api = `/api/reviews/${page.dataset.review}`;
  const highlight = document.head.appendChild(document.createElement("style"));
  let frame, tableTimer;
  let lastPolled = Date.now();
  let lastSynced = 0;

  // Redrawing the table costs a frame or two, so it waits for a pause between keys.
  function refreshTable() {
    clearTimeout(tableTimer);
    tableTimer = setTimeout(() => {
      if (document.querySelector("#grid .ag-row")) dash_ag_grid.getApi("grid").refreshInfiniteCache();
    }, 350);
  }

  const refreshMap = oneAtATime(async () => {
    const before = frame;
    try {
      const response = await call(`${api}/frame?version=${frame?.version ?? 0}`);
      frame = readFrame(await response.arrayBuffer(), before);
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

  const map = new RowMap({ onPick: (row) => labelling.pick(row), describe: (row) => labelling.card(row) });
  const first = location.search.match(/[?&]row=(\d+)/)?.[1] ?? null;
  const labelling = new Labelling(page.dataset.review, api, first && Number(first), {
    onShow(card) {
      map.highlight(card);
      highlight.textContent = `#grid [row-id="${card.row}"] { background: var(--accent-wash); }`;
    },
    onStored(events) {
      if (events) refreshTable();
      refreshMap();
    },
    onWaiting() {
      if (Date.now() - lastPolled < 5000) return;
      lastPolled = Date.now();
      tellDash("poll", { data: lastPolled });
    },
  });

  function act(action) {
    if (action === "help") byId("help").showModal();
    else if (action === "undo") labelling.undo();
    else labelling.answer(action);
  }

  function pickFromTable(target) {
    const row = target.closest("#grid [row-id]")?.getAttribute("row-id");
    if (/^\d+$/.test(row)) labelling.pick(Number(row));
  }

  document.addEventListener("keydown", (event) => {
    // A held key would answer for rows that nobody has read.
    if (event.repeat || event.ctrlKey || event.metaKey || event.altKey) return;
    if (event.target.closest?.(TYPING)) return;
    if (event.key === "Enter") pickFromTable(event.target);
    const action = KEYS[event.key?.toLowerCase()];
    if (!action) return;
    event.preventDefault();
    event.stopPropagation();
    act(action);
  }, true);

  document.addEventListener("click", async (event) => {
    const action = event.target.closest("[data-action]")?.dataset.action;
    if (action) act(action);
    pickFromTable(event.target);
    const download = event.target.closest("a[href*='/api/reviews/']");
    if (download && labelling.outbox.events.length) {
      event.preventDefault();
      while (labelling.outbox.events.length) await sleep(50);
      download.click();
    }
  });

  onAttribute(byId("revision"), "data-revision", () => {
    labelling.sync();
    refreshTable();
  });
}
