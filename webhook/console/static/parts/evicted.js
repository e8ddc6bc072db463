// The pods that a drain evicted. No row carries them, so they are fetched for the details on show.

import * as api from "../api.js";
import { notify } from "../store.js";
import { words } from "../text/language.js";
import { h } from "./dom.js";
import { failure, podName, table, time } from "./pieces.js";

/** Gives the function that draws them for one Drainage, and fetches them again as they grow. */
export function evictedPods() {
  let content = () => h("p.muted", {}, words.loading);
  let fetchedFor = null;
  let fetching = false;

  async function fetchList({ name, uid }, stage) {
    fetching = true;
    try {
      const list = await api.evicted(name);
      if (list.uid === uid) content = () => view(list);
      fetchedFor = stage;
    } catch (error) {
      content = () => failure(words.noData, error.message);
      notify();
      await new Promise((resolve) => setTimeout(resolve, api.RETRY_MILLISECONDS));
    }
    fetching = false;
    notify();
  }

  return (drainage) => {
    const stage = `${drainage.evictions} ${drainage.ended}`;
    if (stage !== fetchedFor && !fetching) fetchList(drainage, stage);
    return content();
  };
}

function view({ pods, omitted }) {
  return [
    omitted > 0 && h("p.note.warn", {}, words.notListed(omitted)),
    table(words.sections.evicted, ["pod", "owner", "evicted"], pods.map(row)),
  ];
}

function row(pod) {
  const doubt = pod.unconfirmed && h("span.tag.warn", {}, words.unconfirmedEviction);
  return h(
    "tr",
    {},
    h("td", {}, h("code", {}, podName(pod)), " ", doubt),
    h("td.muted", {}, pod.owner || words.noOwner),
    h("td", {}, time(pod.time)),
  );
}
