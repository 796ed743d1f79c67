// Answers that the server has not acknowledged yet. They outlive the tab.
import { pageUser } from "./dom.mjs";

export class Outbox {
  constructor(review) {
    // One key each, so that two tabs never overwrite one another's.
    // They wait for the account that gave them, whoever signs in next.
    this.prefix = `oddsift.outbox.${review}.${pageUser()}/`;
    const keys = Object.keys(localStorage).filter((key) => key.startsWith(this.prefix));
    this.events = keys.sort().map((key) => JSON.parse(localStorage.getItem(key)));
    this.clock = Number(this.events.at(-1)?.id.split("-")[0] ?? 0);
    Outbox.ofPage = this;
  }

  add(fields) {
    this.clock = Math.max(this.clock + 1, Date.now());
    const event = { id: `${this.clock}-${crypto.getRandomValues(new Uint32Array(1))[0]}`, ...fields };
    this.events.push(event);
    localStorage.setItem(this.prefix + event.id, JSON.stringify(event));
  }

  remove(count) {
    for (const { id } of this.events.splice(0, count)) localStorage.removeItem(this.prefix + id);
  }

  holds(row) {
    return this.events.some((event) => event.rows?.includes(row));
  }
}
