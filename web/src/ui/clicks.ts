/**
 * The first click of a double click may open a dialog, close one, or make a list move up. Whatever has then come
 * under the pointer was not meant.
 */
export function guardDoubleClicks() {
  let first: Element | null = null;
  function guard(event: MouseEvent) {
    const control = (event.target as Element).closest("button, a, dialog");
    if (event.detail === 1) first = control;
    if (event.detail <= 1 || control === first) return;
    event.preventDefault();
    event.stopPropagation();
  }
  addEventListener("click", guard, { capture: true });
}
