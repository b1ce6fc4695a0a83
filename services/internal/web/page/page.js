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

document.getElementById("bookmarklet")?.addEventListener("click", (event) => {
  event.preventDefault();
  document.getElementById("drag-it").hidden = false;
});

for (const form of document.querySelectorAll("form.shorten")) {
  const input = form.elements.url;
  // The server may refuse a long URL without reading it, and then only this tab still has what was typed.
  try {
    if ("unread" in input.dataset) input.value = sessionStorage.getItem("typed-url") ?? "";
    form.addEventListener("submit", () => sessionStorage.setItem("typed-url", input.value));
  } catch {
    // The browser's settings forbid storage. The form works without it.
  }
  // The bookmarklet leaves a long address in the fragment. It is removed from there, or Back would send it again.
  if (location.hash.startsWith("#url=")) {
    input.value = new URLSearchParams(location.hash.slice(1)).get("url");
    history.replaceState(null, "", location.pathname + location.search);
    form.requestSubmit();
  }
}
