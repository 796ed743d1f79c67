// The card on screen, and the answers given to it.
//
// An answer always goes to the card that is painted. The server sends cards ahead: the exact next
// one for either answer, and a queue for when keys come faster than it can learn.
import { byId, call, number, oneAtATime, setText, sleep, whileBusy } from "./dom.mjs";
import { Outbox } from "./outbox.mjs";

const MOST_EVENTS = 200;
const note = (text) => ({ row: null, html: `<p class="muted placeholder">${text}</p>` });
const WAITING = note("Finding the next row…");
const FINISHED = note("There is no row left to ask you about. Export your findings, or click a row to change its answer.");

export class Labelling {
  /** `first` is a row to open on, or null for whichever the model asks about. */
  constructor(review, api, first, { onShow, onStored, onWaiting }) {
    Object.assign(this, { api, first, onShow, onStored, onWaiting });
    this.outbox = new Outbox(review);
    this.painted = this.next = WAITING;
    this.queue = [];
    this.batch = [];
    this.passed = [];
    this.branches = {};
    this.answered = [];
    this.atOnce = MOST_EVENTS;
    this.sync = oneAtATime(() => this.exchange());
    this.lookAhead = oneAtATime(() => this.fetchBranches());
    this.paint();
    this.sync();
  }

  answer(label) {
    const { row } = this.painted;
    const last = this.outbox.events.at(-1);
    if (row === null || (last?.label === label && String(last.rows) === String(row))) return;
    this.answerFor([row], label, this.branches[label]);
  }

  /** Answers for several rows as one step. */
  answerFor(rows, label, following) {
    if (!rows.length) return;
    this.outbox.add({ rows, label });
    this.answered.push(this.painted);
    this.passed = [];
    this.branches = {};
    this.queue = this.queue.filter(({ row }) => !this.outbox.holds(row));
    if (rows.includes(this.next.row)) this.show(following ?? this.queue[0] ?? WAITING);
    this.sync();
  }

  undo() {
    this.outbox.add({ undo: true });
    this.show(this.answered.pop() ?? WAITING);
    this.sync();
  }

  /** Shows a row that the analyst chose. */
  async pick(row) {
    this.show(await whileBusy(this.card(row)));
    this.sync();
  }

  /** Shows a row unlike those seen so far. Asked again, it passes on to another. */
  async discover() {
    const shown = this.painted;
    if (shown.row !== null) this.passed = [...this.passed.slice(-99), shown.row];
    while (this.outbox.events.length) await sleep(20);
    const card = await (await call(`${this.api}/discover`, { passed: this.passed })).json();
    if (card && this.next.row === shown.row) this.show(card);
    this.sync();
  }

  /** Drops the card on screen for whatever a new model would ask first. */
  restart() {
    this.queue = [];
    this.batch = [];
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
    const events = this.outbox.events.slice(0, this.atOnce);
    const asked = this.next;
    const body = { events, showing: asked.row ?? this.first, batch: this.batch };
    let outlook;
    try {
      outlook = await (await call(`${this.api}/answers`, body)).json();
    } catch (error) {
      return this.failed(error, body);
    }
    this.outbox.remove(events.length);
    setText(byId("label-count"), `${number(outlook.labels)} label${outlook.labels === 1 ? "" : "s"} saved`);
    setText(byId("save-state"), "");
    setText(byId("learning-state"), outlook.learning);
    byId("learning-bar").hidden = !outlook.learning;
    if (this.outbox.events.length || !outlook.queue) this.sync();
    else this.atOnce = MOST_EVENTS;
    if (!outlook.queue) return this.onWaiting();
    byId("progress").innerHTML = outlook.progress;
    byId("advice").innerHTML = outlook.advice;
    Object.assign(this, { queue: outlook.queue, batch: outlook.batch, first: null });
    if (this.next === asked && !this.outbox.events.length) {
      this.show(outlook.queue[0] ?? FINISHED);
      if (outlook.branches) this.lookAhead();
    }
    this.onStored(events.length);
  }

  async fetchBranches() {
    const card = this.next;
    if (card.row === null || this.outbox.events.length) return;
    const steps = this.answered.length;
    const branches = await call(`${this.api}/branches/${card.row}`).then((sent) => sent.json(), () => ({}));
    if (this.next === card && this.answered.length === steps) this.branches = branches;
  }

  async failed(error, { events, showing }) {
    const refused = error.status === 400 || error.status === 404;
    // Only the event at fault may be dropped, so first rule out everything else.
    if (refused && (events.length > 1 || showing !== null)) {
      this.atOnce = 1;
      this.first = null;
      return this.restart();
    }
    if (refused) this.outbox.remove(events.length);
    const waiting = this.outbox.events.length;
    const kept = waiting ? `${number(waiting)} more kept in this browser. ` : "";
    setText(byId("save-state"), kept + (error.status ? error.message : "Reconnecting…"));
    if (refused && !events.length) return;
    await sleep(refused ? 4000 : 400);
    this.sync();
  }
}
