// Small helpers for the page and the server.

export const byId = (id) => document.getElementById(id);
export const sleep = (ms) => new Promise((resolve) => setTimeout(resolve, ms));
export const number = (value) => value.toLocaleString("en");
export const tellDash = (id, props) => window.dash_clientside.set_props(id, props);

export function whenDrawn(selector) {
  return new Promise((resolve) => {
    const look = () => {
      const found = document.querySelector(selector);
      if (!found) return;
      observer.disconnect();
      resolve(found);
    };
    const observer = new MutationObserver(look);
    observer.observe(document.body, { childList: true, subtree: true });
    look();
  });
}

export function onAttribute(element, name, handler) {
  new MutationObserver(handler).observe(element, { attributeFilter: [name] });
}

export function setText(element, text) {
  if (element.textContent !== text) element.textContent = text;
}

export function closeMenus() {
  for (const menu of document.querySelectorAll(".menu[open]")) menu.open = false;
}

export function toast({ message }) {
  const kind = { type: "Div", namespace: "dash_html_components" };
  const props = { children: message, className: "toast", key: String(Date.now()) };
  tellDash("toasts", { children: { ...kind, props } });
}

/** Shows that a file is on its way, until the box that this returns is removed. */
export function showTransfer(title, stage, cancel) {
  const box = Object.assign(document.createElement("div"), { className: "job" });
  box.innerHTML = `<div><strong></strong><span class="muted">${stage}</span>
    <progress></progress></div><button class="button">Cancel</button>`;
  box.querySelector("strong").textContent = box.querySelector("progress").ariaLabel = title;
  box.querySelector("button").onclick = cancel;
  return byId("sending").appendChild(box);
}

/** Shows the bar at the top of the page until `promise` has settled. */
export function whileBusy(promise) {
  const bar = document.body.appendChild(Object.assign(document.createElement("div"), { className: "busy" }));
  return promise.finally(() => bar.remove());
}

/** The address of one of our paths, such as "/api/uploads", under any prefix of a proxy. */
export const link = (path) => new URL(`..${path}`, import.meta.url).href;

/** Whom this page was drawn for. Another tab may have signed in as someone else since. */
export const pageUser = () => encodeURIComponent(document.querySelector(".top-bar").dataset.user);

/** Fetches one of our paths, or throws an error with the server's own message and `status`. */
export async function call(path, body, signal) {
  const headers = { "Content-Type": "application/json", "Oddsift-Page-User": `=${pageUser()}` };
  const post = body && { method: "POST", body: JSON.stringify(body) };
  const response = await fetch(link(path), { headers, signal, ...post }).catch(() => {
    throw new Error("The server does not answer. Is oddsift still running?");
  });
  if (response.ok) return response;
  const text = await response.text();
  const isJson = response.headers.get("Content-Type") === "application/json";
  throw Object.assign(new Error(isJson ? JSON.parse(text).error : text), { status: response.status });
}

/** Wraps async `work` so that calls made while it runs become one more run afterwards. */
export function oneAtATime(work) {
  let running = false;
  let again = false;
  return async () => {
    again = true;
    if (running) return;
    running = true;
    try {
      while (again) {
        again = false;
        await work();
      }
    } finally {
      running = false;
    }
  };
}
