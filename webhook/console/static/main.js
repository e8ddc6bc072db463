// The frame of the page: its views, the state of the connection, and the banners.

import { h, update } from "./parts/dom.js";
import { records } from "./views/history.js";
import { language, words } from "./text/language.js";
import { maintenances } from "./views/maintenances.js";
import { nodes } from "./views/nodes.js";
import { trouble } from "./parts/pieces.js";
import { isViewer } from "./rights.js";
import { follow, store, subscribe } from "./store.js";

// A view is what list.js returns. Its address is `#key?parameters`.
const views = [nodes, maintenances, records];
const byId = (id) => document.getElementById(id);

function addressed() {
  const [, key, query] = location.hash.match(/^#?([^?]*)\??(.*)/);
  return { view: views.find((each) => each.key === key), query };
}

function navigate() {
  const { view = views[0], query } = addressed();
  view.restore(query);
  render();
}

function render() {
  const current = addressed().view ?? views.find((view) => !view.barred?.());
  const tab = (view) =>
    h("a", { href: view.address(), "aria-current": view === current && "page" }, view.title);
  update(byId("tabs"), views.map(tab));
  update(byId("connection"), h("code.muted", {}, store.cluster), connection());
  update(
    byId("banners"),
    trouble(),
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
addEventListener("hashchange", navigate);
navigate();
subscribe(render);
follow();
