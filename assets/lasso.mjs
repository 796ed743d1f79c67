// Drawing an outline around rows: Shift-drag, or any drag while the Select button is pressed.
import { byId } from "./dom.mjs";

/** `onDone` gets the outline's corners in map coordinates. */
export function startLasso(map, onDone) {
  const button = byId("lasso");
  const arm = (armed) => button.setAttribute("aria-pressed", armed);
  const isArmed = () => button.getAttribute("aria-pressed") === "true";
  button.onclick = () => arm(!isArmed());
  const starts = (press) => !press.button && press.target.closest("#map") && (press.shiftKey || isArmed());

  // Plotly pans on these, so this comes first and keeps them from it.
  for (const type of ["mousedown", "touchstart"]) {
    map.stage.addEventListener(type, (press) => {
      if (!starts(press)) return;
      press.stopPropagation();
      press.preventDefault();
    }, { capture: true, passive: false });
  }

  map.stage.addEventListener("pointerdown", (press) => {
    if (!starts(press)) return;
    const extend = (event) => {
      map.outline.push(map.placeOf(event));
      map.draw(false);
    };
    const finish = () => {
      removeEventListener("pointermove", extend);
      if (map.outline.length > 3) onDone(map.outline);
      map.outline = [];
      map.draw(false);
      arm(false);
    };
    extend(press);
    addEventListener("pointermove", extend);
    addEventListener("pointerup", finish, { once: true });
  });
}
