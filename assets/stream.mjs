// Wires the stream page together. Each part asks again only once it has drawn its last answer, so a
// slow tab sees fewer states and holds nothing up.
import { startActions } from "./actions.mjs";
import { byId, call, number, onAttribute, oneAtATime, setText, sleep, toast } from "./dom.mjs";
import { readFrame } from "./frame.mjs";
import { Labelling } from "./labelling.mjs";
import { RowMap } from "./map.mjs";
import { Timeline } from "./timeline.mjs";

const FRAME_MS = 24;
const painted = () => new Promise(requestAnimationFrame);
const chosen = (tabs) => byId(tabs).querySelector("[aria-pressed=true]").dataset.value;

function setHtml(element, html) {
  if (element.html !== html) element.innerHTML = element.html = html;
}

/** Runs `work` for as long as the tab is in view, at most once in `period` ms. */
async function repeat(period, work) {
  for (;;) {
    const next = sleep(period);
    await work().catch(() => sleep(500));
    await next;
    if (document.hidden) await painted();
  }
}

function clock(seconds) {
  const moment = new Date(1000 * seconds);
  const today = moment.toDateString() === new Date().toDateString();
  const time = { hour: "2-digit", minute: "2-digit", hourCycle: "h23" };
  return moment.toLocaleString([], today ? { ...time, second: "2-digit" } : { ...time, month: "short", day: "numeric" });
}

export function startStream(page) {
  const api = `/api/reviews/${page.dataset.review}`;
  const get = async (path) => (await call(api + path)).json();
  const highlight = document.head.appendChild(document.createElement("style"));
  const pick = (row) => labelling.pick(row).catch(toast);
  let frame, pulse, drawnAround, synced;

  async function refreshMap() {
    if (!pulse || pulse.warm_up) return;
    const known = { version: frame?.version ?? 0, stamp: frame?.stamp ?? "", row: labelling.painted.row ?? "" };
    const response = await call(`${api}/frame?${new URLSearchParams(known)}`);
    frame = readFrame(await response.arrayBuffer(), frame);
    map.show(frame);
    setText(byId("map-caption"), `The last ${number(frame.held)} rows`);
  }

  async function refreshPulse() {
    const trouble = byId("stream-trouble");
    try {
      pulse = await get(`/pulse?span=${chosen("span")}`);
    } catch (error) {
      setText(trouble, error.status ? error.message : "The server cannot be reached. Reconnecting…");
      throw error;
    }
    if (page.dataset.state !== pulse.state) page.dataset.state = pulse.state;
    page.toggleAttribute("data-warming", Boolean(pulse.warm_up));
    setHtml(byId("stream-figures"), pulse.figures);
    setHtml(byId("stream-notes"), pulse.remarks);
    setText(byId("stream-problems"), String(pulse.notes.length + pulse.examples.length || ""));
    setText(trouble, pulse.troubles.join(" "));
    timeline.show(pulse.timeline, pulse.drifts);
  }

  const refreshInbox = oneAtATime(async () => {
    const [box, inbox] = [byId("inbox"), await get(`/events?order=${chosen("order")}`).catch(() => null)];
    if (!inbox) return;
    setText(byId("open-events"), inbox.open ? number(inbox.open) : "");
    // A list that moved under the pointer or the keyboard would make the analyst miss.
    const inUse = box.matches(":hover, :has(:focus-visible)") && box.querySelector("button");
    if (inUse && !box.stale) return;
    box.stale = false;
    setHtml(box, inbox.html);
    for (const time of box.querySelectorAll("time:empty")) time.textContent = clock(time.dataset.at);
  });

  const refreshAround = oneAtATime(async () => {
    const { row } = labelling.painted;
    if (row === null || row < 0) drawnAround = setHtml(byId("around"), "");
    if (row === null || row < 0 || row === drawnAround) return;
    const near = await get(`/around/${row}`).catch(() => null);
    if (near) setHtml(byId("around"), near.html);
    drawnAround = near?.complete ? row : undefined;
  });

  const map = new RowMap({ onPick: pick, describe: (row) => labelling.card(row) });
  const timeline = new Timeline((start, stop) => get(`/oddest/${start}/${stop}`).then(({ row }) => pick(row), toast));
  const labelling = new Labelling(page.dataset.review, api, null, {
    onShow(card) {
      const { first = card.row, last = card.row } = byId("candidate").querySelector(".event")?.dataset ?? {};
      map.highlight(card);
      timeline.highlight(card.row === null ? null : [Number(first), Number(last)]);
      highlight.textContent = `#inbox [data-first="${first}"] { background: var(--accent-wash); }`;
      if (card.row !== null) refreshAround();
    },
    onStored(events) {
      if (!events) return;
      byId("inbox").stale = true;
      refreshInbox();
    },
    onWaiting() {},
  });

  startActions(api, labelling);
  page.addEventListener("click", ({ target }) => {
    const tab = target.closest("#stream .tabs > button");
    if (!tab) return;
    for (const each of tab.parentElement.children) each.ariaPressed = each === tab;
    byId("inbox").stale = true;
    refreshInbox();
  });
  onAttribute(byId("revision"), "data-revision", () => labelling.sync());

  repeat(FRAME_MS, refreshMap);
  repeat(160, refreshPulse);
  repeat(1000, async () => {
    await refreshInbox();
    // Keep the cards that come next as fresh as the inbox.
    if (synced !== pulse.rows) await Promise.all([refreshAround(), labelling.sync()]);
    synced = pulse.rows;
  });
}
