// The entry point: starts each page's scripts once Dash has drawn it.
import { startCompare } from "./compare.mjs";
import { byId, closeMenus, onAttribute, whenDrawn } from "./dom.mjs";
import { download } from "./download.mjs";
import { startReview } from "./review.mjs";
import { startStream } from "./stream.mjs";
import { startUpload } from "./upload.mjs";

function switchTheme() {
  const root = document.documentElement;
  const systemIsDark = matchMedia("(prefers-color-scheme: dark)").matches;
  const isDark = root.dataset.theme ? root.dataset.theme === "dark" : systemIsDark;
  root.dataset.theme = isDark ? "light" : "dark";
  localStorage.setItem("oddsift.theme", root.dataset.theme);
}

document.addEventListener("click", ({ target }) => {
  if (target.closest("#theme")) switchTheme();
  if (target.closest("#open-help")) byId("help").showModal();
  const wanted = target.closest("[data-file]");
  if (wanted) download(wanted.dataset);
  // A dropdown's list is drawn outside the menu that holds it.
  if (!target.isConnected || target.closest(".dash-dropdown-content")) return;
  for (const menu of document.querySelectorAll(".menu[open]")) {
    menu.open = menu.contains(target) && !wanted && !target.closest("a");
  }
});

// With a dropdown's list open, Escape is for the list, not for the menu around it.
const onEscape = ({ key }) => key === "Escape" && !document.querySelector(".dash-dropdown-content") && closeMenus();
window.addEventListener("keydown", onEscape, true);

// A file that misses the drop zone must not replace the page.
for (const type of ["dragover", "drop"]) {
  addEventListener(type, (event) => event.dataTransfer?.types.includes("Files") && event.preventDefault());
}

function start(page) {
  scrollTo(0, 0);
  const name = document.querySelector(".top-bar h1")?.textContent;
  if (name) document.title = `${name} · oddsift`;
  if (byId("revision")) onAttribute(byId("revision"), "data-close-menus", closeMenus);
  page.querySelectorAll("[data-upload]").forEach(startUpload);
  if (page.id === "stream") startStream(page);
  if (page.id === "review") startReview(page);
  if (page.id === "compare") startCompare(page);
  if (page.classList.contains("home")) whenDrawn("main:not(.home)").then(start);
}
whenDrawn("main").then(start);

// A new review takes the first page's place without a reload, but its own scripts never stop.
addEventListener("popstate", () => location.reload());

// Dash sends Tab to a dropdown's hidden stand-in, which screen readers skip, and names no slider.
new MutationObserver(() => {
  for (const standIn of document.querySelectorAll('.dash-dropdown-focus-target[tabindex="0"]')) {
    standIn.tabIndex = -1;
    standIn.parentElement.querySelector(".dash-dropdown").tabIndex = 0;
  }
  for (const thumb of document.querySelectorAll("[role=slider]:not([aria-label])")) {
    thumb.ariaLabel = thumb.closest("[data-slider]")?.dataset.slider ?? "Value";
  }
}).observe(document.body, { childList: true, subtree: true });
