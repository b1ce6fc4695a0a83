// One link: its QR code, its clicks, and all that can be done to it.
import { api, linkPath, named, root, setTakenDown } from "./api.js";
import { clone, fill, onSubmit, report, slot } from "./dom.js";
import * as format from "./format.js";
import { showStats } from "./stats.js";

/** @param {import("./api.js").LinkID} id */
export async function detailView(id) {
  let [link, stats] = await Promise.all([api("GET", linkPath(id)), api("GET", linkPath(id, "/stats"))]);
  const view = clone("detail");
  const [heading, summary, form, dialog] = ["h1", ".split", ".edit", "dialog"].map((selector) => view.querySelector(selector));
  const [takedown, remove, outcome] = [".takedown", ".delete", ".outcome"].map((selector) => summary.querySelector(selector));

  function show() {
    heading.textContent = link.title || link.code;
    showSummary(summary, link);
    takedown.textContent = link.taken_down ? "Put back" : "Take down";
    form.hidden = remove.hidden = link.kind === "hash" || link.erased || link.deleted;
    takedown.disabled = link.erased && link.kind === "hash";
    form.elements.url.defaultValue = link.url;
    form.elements.title.defaultValue = link.title;
    form.elements.expires.defaultValue = format.toInput(link.expires_at);
    form.reset();
  }

  onSubmit(form, async ({ url, title, expires }) => {
    // Only what the user changed is sent: the form shows an expiry to the minute, and a title on one line.
    const changed = (name, value) => value !== form.elements[name].defaultValue.replaceAll(/[\r\n]/g, "");
    link = await api("PATCH", linkPath(link), {
      ...(changed("url", url) && { url }),
      ...(changed("title", title) && { title }),
      ...(changed("expires", expires) && { expires_at: format.fromInput(expires) }),
    });
    show();
    return link.warning ?? "Saved.";
  });
  takedown.addEventListener("click", () => report(outcome, async () => {
    const { warning } = await setTakenDown(link, !link.taken_down);
    link.taken_down = !link.taken_down;
    show();
    return warning;
  }));
  remove.addEventListener("click", () => {
    dialog.returnValue = "";
    dialog.showModal();
  });
  dialog.addEventListener("close", () => dialog.returnValue && report(outcome, async () => {
    const { warning } = await api("DELETE", linkPath(link));
    if (!warning) location.hash = "#/";
    return warning;
  }));

  show();
  showStats(view.querySelector(".clicks"), stats);
  return view;
}

/** @param {HTMLElement} summary @param {object} link */
function showSummary(summary, link) {
  const owner = link.owner ? ` by ${link.owner}` : ", shared by all who shorten this URL";
  fill(summary, { short: link.short_url, url: link.url, made: `Made ${format.date(link.created_at)}${owner}` });
  const own = [
    link.external_id && `External ID ${link.external_id}`, link.tags.length > 0 && `Tagged ${link.tags.join(", ")}`,
    link.starts_at && `Starts ${format.time(link.starts_at)}`, link.has_password && "Needs a password",
    link.max_visits && `Visits limited to ${link.max_visits}`, link.rules.length > 0 && "Rules send some visitors elsewhere",
    link.purge_at && `To be purged ${format.time(link.purge_at)}`,
  ];
  Object.assign(slot(summary, "own"), { textContent: own.filter(Boolean).join(" · "), hidden: !own.some(Boolean) });
  slot(summary, "url").hidden = !link.url;
  slot(summary, "short").href = link.short_url;
  format.showState(slot(summary, "state"), link);
  const qr = summary.querySelector(".qr");
  qr.hidden = !format.isLive(link);
  if (!qr.hidden) {
    const picture = qr.querySelector("img");
    picture.onerror = () => (qr.hidden = true); // its destination is blocked
    picture.src = qr.querySelector(".svg").href = `${root}/qr${named(link, ".svg")}`;
    qr.querySelector(".png").href = `${root}/qr${named(link, ".png")}`;
  }
}
