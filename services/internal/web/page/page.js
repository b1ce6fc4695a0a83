// A button with data-copy copies the text of the element with that id.
for (const button of document.querySelectorAll("[data-copy]")) {
  button.hidden = false;
  if (button.autofocus) button.focus();
}
document.addEventListener("click", async (event) => {
  const button = event.target.closest("[data-copy]");
  if (!button) return;
  const source = document.getElementById(button.dataset.copy);
  try {
    await navigator.clipboard.writeText(source.href);
    button.textContent = "Copied";
  } catch {
    // A page on plain HTTP has no clipboard.
    getSelection().selectAllChildren(source);
    button.textContent = "Selected";
  }
  setTimeout(() => (button.textContent = "Copy"), 2000);
});

for (const time of document.querySelectorAll("time[data-local]")) {
  time.textContent = new Date(time.dateTime).toLocaleString([], { dateStyle: "full", timeStyle: "long" });
}
