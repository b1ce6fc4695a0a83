// Builds views from the page's templates. Data goes in as text only, never as markup.

/** @param {string} id @param {Record<string, string>} texts by data-slot @returns {DocumentFragment} */
export function clone(id, texts = {}) {
  const copy = document.getElementById(id).content.cloneNode(true);
  fill(copy, texts);
  return copy;
}

/** @param {ParentNode} root @param {Record<string, string>} texts */
export function fill(root, texts) {
  for (const [name, text] of Object.entries(texts)) slot(root, name).textContent = text;
}

/** @param {ParentNode} root @param {string} name @returns {HTMLElement} */
export const slot = (root, name) => root.querySelector(`[data-slot="${name}"]`);

/**
 * Runs work, and shows in notice the message that it returns or throws. One work runs at a time for a notice.
 * @param {HTMLElement} notice
 * @param {() => Promise<string | undefined>} work
 */
export async function report(notice, work) {
  const area = notice.parentElement;
  if (area.ariaBusy === "true") return;
  area.ariaBusy = "true";
  let message, failed = false;
  try {
    message = await work();
  } catch (error) {
    [message, failed] = [error.message, true];
  }
  area.ariaBusy = "false";
  notice.textContent = message ?? "";
  notice.hidden = !message;
  notice.classList.toggle("bad", failed);
}

/** @param {HTMLFormElement} form @param {(values: Record<string, string>) => Promise<string | undefined>} work */
export function onSubmit(form, work) {
  form.addEventListener("submit", (event) => {
    event.preventDefault();
    report(form.querySelector(".notice"), () => work(Object.fromEntries(new FormData(form))));
  });
}
