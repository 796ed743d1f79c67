// Keys and buttons of the review page.
import { byId, call, onAttribute, tellDash, toast, whileBusy } from "./dom.mjs";

const KEYS = { a: "anomaly", n: "normal", u: "unsure", z: "undo", d: "discover", m: "note", "?": "help" };
const TYPING = "input, textarea, select, [role=listbox], dialog";

export function startActions(api, labelling) {
  const selected = async () => (await call(`${api}/selections/${byId("selection").dataset.token}`)).json();
  // Until the dialog has opened, the first letters of a note must not be taken for answers.
  let deafUntil = 0;
  const note = (rows) => {
    deafUntil = Date.now() + 5000;
    tellDash("remark-rows", { data: { rows, at: String(Date.now()) } });
  };
  const open = () => [...document.querySelectorAll("#advice [data-open]")].map((row) => Number(row.dataset.pick));
  const actions = {
    help: () => byId("help").showModal(),
    undo: () => labelling.undo(),
    discover: () => labelling.discover(),
    note: () => labelling.painted.row >= 0 && labelling.painted.row !== null && note([labelling.painted.row]),
    "all-note": async () => note(await selected()),
  };
  for (const label of ["anomaly", "normal", "unsure"]) {
    actions[label] = () => labelling.answer(label);
    actions[`rest-${label}`] = () => labelling.answerFor(open().filter((row) => !labelling.outbox.holds(row)), label);
    actions[`all-${label}`] = async () => {
      labelling.answerFor(await selected(), label);
      byId("clear-selection").click();
    };
  }
  const attempt = async (work) => work();
  const act = (name) => {
    document.documentElement.toggleAttribute("data-answering", name !== "note");
    whileBusy(attempt(actions[name])).catch(toast);
  };
  const pick = (row) => /^\d+$/.test(row) && labelling.pick(Number(row)).catch(toast);
  const pickFromTable = (target) => pick(target.closest("#grid [row-id]")?.getAttribute("row-id"));

  // These come before the listeners that act.
  for (const type of ["keydown", "pointerdown"]) {
    addEventListener(type, () => document.documentElement.removeAttribute("data-answering"), true);
  }
  document.addEventListener("keydown", (event) => {
    // A held key would answer for rows that nobody has read.
    if (event.repeat || event.ctrlKey || event.metaKey || event.altKey) return;
    if (event.target.closest?.(TYPING) || Date.now() < deafUntil) return;
    if (event.key === "Enter") pickFromTable(event.target);
    const action = KEYS[event.key?.toLowerCase()];
    if (!action) return;
    event.preventDefault();
    event.stopPropagation();
    act(action);
  }, true);

  document.addEventListener("click", (event) => {
    const { action, select, copy, pick: row } = event.target.closest("button")?.dataset ?? {};
    if (action) act(action);
    if (select) tellDash("picked", { data: { ...JSON.parse(select), at: Date.now() } });
    if (copy) attempt(() => navigator.clipboard.writeText(copy)).then(() => toast({ message: `Copied: ${copy}` }), () => prompt("Copy this:", copy));
    pick(row);
    pickFromTable(event.target);
  });

  onAttribute(byId("revision"), "data-pick", () => pick(byId("revision").dataset.pick));
  onAttribute(byId("remark"), "data-loaded", () => {
    byId("remark").showModal();
    deafUntil = 0;
  });
}
