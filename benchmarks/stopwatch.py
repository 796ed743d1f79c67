"""Timing inside the page, where a busy driver cannot blur it."""

from collections.abc import Callable

from playwright.sync_api import Page

# From the last click or key to the first frame that shows the result, and to the first that shows
# either that or progress.
_WATCH = """(condition) => {
  const isDone = new Function("$", `return Boolean(${condition})`);
  const $ = (selector) => document.querySelector(selector);
  const signs = "._dash-loading-callback, .busy, progress, #insight > [role=status]";
  const showsProgress = () => [...document.querySelectorAll(signs)]
    .some((each) => each.checkVisibility({ opacityProperty: true }));
  let pressed, answered;
  const stop = new AbortController();
  for (const type of ["click", "keydown"]) {
    const press = (event) => { [pressed, answered] = [event.timeStamp, undefined]; };
    addEventListener(type, press, { capture: true, signal: stop.signal });
  }
  window.watched = new Promise((resolve) => {
    const look = () => {
      const [passed, done] = [(performance.now() - pressed) / 1000, pressed && isDone($)];
      if (pressed && (done || showsProgress())) answered ??= passed;
      if (!done) return requestAnimationFrame(look);
      stop.abort();
      window.watched = [passed, answered];
    };
    look();
  });
}"""
# A task queued from inside a frame runs once that frame is painted.
_TIME_KEYS = """() => {
  window.times = { painted: [], stored: [] };
  let pressed, row = candidate.dataset.row;
  addEventListener("keydown", (event) => { pressed = event.timeStamp; }, true);
  const note = (list) => () => setTimeout(() => list.push((performance.now() - pressed) / 1000));
  new MutationObserver(() => {
    if (candidate.dataset.row && candidate.dataset.row !== row) note(times.painted)();
    row = candidate.dataset.row;
  }).observe(candidate, { attributeFilter: ["data-row"] });
  const count = document.getElementById("label-count");
  new MutationObserver(note(times.stored)).observe(count, { childList: true });
}"""
_COUNT_CHANGES = """([id, seconds]) => new Promise((resolve) => {
  let changes = 0;
  new MutationObserver(() => changes++).observe(document.getElementById(id), { childList: true });
  setTimeout(() => resolve(changes / seconds), 1000 * seconds);
})"""


def wait_for(page: Page, selector: str) -> None:
    """Playwright's own wait looks ever more rarely, and so adds up to half a second."""
    page.wait_for_function("(wanted) => document.querySelector(wanted)", arg=selector, polling=20)


def time_action(page: Page, act: Callable[[], object], condition: str) -> tuple[float, float]:
    """Seconds until `condition`, a script that may use `$`, holds; and until any sign of life."""
    page.evaluate(_WATCH, condition)
    act()
    page.wait_for_function("Array.isArray(window.watched)", polling=50)
    return tuple(page.evaluate("watched"))


def time_keys(page: Page, press: Callable[[], object]) -> dict[str, list[float]]:
    """For each key that `press` sends, the seconds until a new row is `painted`, and `stored`."""
    page.evaluate(_TIME_KEYS)
    press()
    return page.evaluate("times")


def changes_per_second(page: Page, element_id: str, seconds: float) -> float:
    return page.evaluate(_COUNT_CHANGES, [element_id, seconds])
