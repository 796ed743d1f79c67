// Drawing an outline around rows: Shift-drag, or any drag while the Select button is pressed.
import { byId } from "./dom.mjs";

/** `onDone` gets the outline's corners in map coordinates. */
export function startLasso(map, onDone) {
  const button = byId("lasso");
  const arm = (armed) => button.setAttribute("aria-pressed", armed);
  const isArmed = () => button.getAttribute("aria-pressed") === "true";
  button.onclick = () => arm(!isArmed());

  // Plotly pans on mousedown, so this comes first and keeps the event from it.
  map.stage.addEventListener("mousedown", (press) => {
    if (press.button || !press.target.closest("#map") || !(press.shiftKey || isArmed())) return;
    press.stopPropagation();
    press.preventDefault();
    const extend = (event) => {
      map.outline.push(map.placeOf(event));
      map.draw(false);
    };
    const finish = () => {
      removeEventListener("mousemove", extend);
      if (map.outline.length > 3) onDone(map.outline);
      map.outline = [];
      map.draw(false);
      arm(false);
    };
    extend(press);
    addEventListener("mousemove", extend);
    addEventListener("mouseup", finish, { once: true });
  }, true);
}
