// The card on screen, and the answers given to it.
//
// An answer always goes to the card that is painted. The server sends cards ahead: the exact next
// one for either answer, and a queue for when keys come faster than it can learn.
import { byId, call, number, oneAtATime, setText, sleep } from "./dom.mjs";
import { Outbox } from "./outbox.mjs";

const MOST_EVENTS = 200;
const note = (text) => ({ row: null, html: `<p class="muted placeholder">${text}</p>` });
const WAITING = note("Finding the next row…");
const FINISHED = note("Every row here has an answer.");

export class Labelling {
  /** `first` is a row to open on, or null for whichever the model asks about. */
  constructor(review, api, first, { onShow, onStored, onWaiting }) {
    Object.assign(this, { api, first, onShow, onStored, onWaiting });
    this.outbox = new Outbox(review);
    this.painted = this.next = WAITING;
    this.queue = [];
    this.branches = {};
    this.answered = [];
    this.sync = oneAtATime(() => this.exchange());
    this.paint();
    this.sync();
  }

  answer(label) {
    const card = this.painted;
    const last = this.outbox.events.at(-1);
    if (card.row === null || (last?.label === label && last.rows[0] === card.row)) return;
    this.outbox.add({ rows: [card.row], label });
    this.answered.push(card);
    if (this.next.row === card.row) {
      this.queue = this.queue.filter(({ row }) => row !== card.row && !this.outbox.holds(row));
      this.show(this.branches[label] ?? this.queue[0] ?? WAITING);
    }
    this.sync();
  }

  undo() {
    this.outbox.add({ undo: true });
    this.show(this.answered.pop() ?? WAITING);
    this.sync();
  }

  /** Shows a row that the analyst chose. */
  async pick(row) {
    this.show(await this.card(row));
    this.sync();
  }

  /** Drops the card on screen for whatever a new model would ask first. */
  restart() {
    this.queue = [];
    this.show(WAITING);
    this.sync();
  }

  async card(row) {
    return (await call(`${this.api}/cards/${row}`)).json();
  }

  show(card) {
    this.next = card;
    this.branches = {};
    requestAnimationFrame(() => this.paint());
  }

  paint() {
    const box = byId("candidate");
    const card = this.next;
    if (box.hasChildNodes() && card.html === this.painted.html) return;
    const scrolled = card.row === this.painted.row && box.querySelector(".fields")?.scrollTop;
    box.innerHTML = card.html;
    if (scrolled) box.querySelector(".fields").scrollTop = scrolled;
    if (card.row === null) delete box.dataset.row;
    else box.dataset.row = card.row;
    this.painted = card;
    this.onShow(card);
  }

  async exchange() {
    const events = this.outbox.events.slice(0, MOST_EVENTS);
    const asked = this.next;
    let outlook;
    try {
      outlook = await (await call(`${this.api}/answers`, { events, showing: asked.row ?? this.first })).json();
    } catch (error) {
      return this.failed(error, events);
    }
    this.outbox.remove(events.length);
    setText(byId("label-count"), `${number(outlook.labels)} label${outlook.labels === 1 ? "" : "s"} saved`);
    setText(byId("save-state"), "");
    if (this.outbox.events.length || !outlook.queue) this.sync();
    if (!outlook.queue) return this.onWaiting();
    byId("progress").innerHTML = outlook.progress;
    this.queue = outlook.queue;
    this.first = null;
    if (this.next === asked && !this.outbox.events.length) {
      this.show(outlook.queue[0] ?? FINISHED);
      this.branches = outlook.branches;
    }
    this.onStored(events.length);
  }

  async failed(error, events) {
    const refused = error.status === 400 || error.status === 404;
    if (refused && this.first !== null) {
      this.first = null;
      return this.sync();
    }
    if (refused) this.outbox.remove(events.length);
    const waiting = this.outbox.events.length;
    const kept = waiting ? `${number(waiting)} more kept in this browser. ` : "";
    setText(byId("save-state"), kept + (error.status ? error.message : "Reconnecting…"));
    if (refused && !waiting) return;
    await sleep(400);
    this.sync();
  }
}
