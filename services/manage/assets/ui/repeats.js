// Makes a double click, or an Enter key that is held down, count once. By the time of the repeat, another row's button
// or a dialog's may be in the same place.

export function ignoreRepeats() {
  const ignore = (/** @type {Event} */ event) => {
    event.preventDefault();
    event.stopPropagation();
  };
  addEventListener("click", (event) => {
    if (event.detail > 1 && /** @type {Element} */ (event.target).closest("button, a, summary, .check")) ignore(event);
  }, true);
  addEventListener("keydown", (event) => {
    if (event.repeat && event.key === "Enter" && !(event.target instanceof HTMLTextAreaElement)) ignore(event);
  }, true);
}
