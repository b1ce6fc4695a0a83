// An admin's list of takedowns, and the form that adds one.
import { api, setTakenDown } from "./api.js";
import { clone, onSubmit, report, slot } from "./dom.js";

export async function takedownsView() {
  const view = clone("takedowns");
  const [form, rows, empty] = ["form", ".rows", ".empty"].map((selector) => view.querySelector(selector));

  async function load() {
    const { codes } = await api("GET", "/takedowns");
    rows.replaceChildren(...codes.map(row));
    rows.hidden = codes.length === 0;
    empty.hidden = !rows.hidden;
  }
  /** @param {string} code @param {boolean} down */
  async function change(code, down) {
    const { warning } = await setTakenDown(code, down);
    await load();
    form.reset();
    form.elements.code.focus();
    return warning ?? `${code} is ${down ? "taken down" : "back"}.`;
  }
  /** @param {string} code */
  function row(code) {
    const item = clone("taken-down", { code });
    slot(item, "code").href = "#/links/" + code;
    item.querySelector("button").addEventListener("click", () => report(form.querySelector(".notice"), () => change(code, false)));
    return item;
  }

  onSubmit(form, ({ code }) => change(codeOf(code), true));
  await load();
  return view;
}

/** @param {string} typed a code, or a short link as it was reported */
const codeOf = (typed) => typed.trim().split(/[?#]/)[0].replace(/[^\w-]+$/, "").split("/").pop();
