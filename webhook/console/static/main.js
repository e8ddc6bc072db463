// The frame of the page: its two views, the state of the connection, and the banners.

import { h, update } from "./dom.js";
import { history } from "./history.js";
import { language, words } from "./language.js";
import { nodes } from "./nodes.js";
import { isViewer } from "./rights.js";
import { follow, store, subscribe } from "./store.js";

const views = [nodes, history];
const byId = (id) => document.getElementById(id);

function render() {
  const current = views.find((view) => location.hash === `#${view.key}`) ?? nodes;
  const tab = (view) =>
    h("a", { href: `#${view.key}`, "aria-current": view === current && "page" }, view.title);
  update(byId("tabs"), views.map(tab));
  update(byId("connection"), h("code.muted", {}, store.cluster), connection());
  update(
    byId("banners"),
    store.trouble && h("p.note.bad", { "data-key": "trouble" }, store.trouble),
    isViewer() && h("p.note.info", {}, h("strong", {}, words.readOnly), words.needsEditor),
  );
  for (const view of views) view.element.hidden = view !== current;
  current.render();
}

function connection() {
  if (store.trouble) return h("span.tag.bad", {}, words.disconnected);
  return !store.loading && h("span.tag.good", {}, words.live);
}

document.documentElement.lang = language;
document.querySelector("main").append(...views.map((view) => view.element));
addEventListener("hashchange", render);
subscribe(render);
follow();
