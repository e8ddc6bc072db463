// Making and updating elements. A string only ever becomes a text node, never markup.

const SHAPES = ["svg", "rect"];

/** `tag` may carry classes, as in "p.muted". Children that are null, false or "" are left out. */
export function h(tag, attributes = {}, ...children) {
  const [name, ...classes] = tag.split(".");
  const element = SHAPES.includes(name)
    ? document.createElementNS("http://www.w3.org/2000/svg", name)
    : document.createElement(name);
  if (classes.length) element.classList.add(...classes);
  for (const [key, value] of Object.entries(attributes)) {
    if (key.startsWith("on")) element[key] = value;
    else if (isShown(value)) element.setAttribute(key, value === true ? "" : value);
  }
  element.append(...shown(children));
  return element;
}

/**
 * Gives `parent` these children while keeping the elements that it has, and with them the focus,
 * the selection and the scroll position. An element that may come and go needs a `data-key`.
 */
export function update(parent, ...children) {
  const focused = parent.contains(document.activeElement) ? document.activeElement : null;
  const around = [];
  for (let each = focused; each; each = each.parentElement) around.push(each);
  reconcile(parent, [...h("div", {}, children).childNodes]);
  if (focused && focused !== document.activeElement) {
    // It has gone or moved. A keyboard user goes on from nearby, not from the top of the page.
    const near = around.find((each) => each.isConnected);
    if (near.tabIndex < 0) near.setAttribute("tabindex", -1);
    near.focus({ preventScroll: true });
  }
}

const isShown = (value) => value !== null && value !== undefined && value !== false && value !== "";
const shown = (children) => children.flat(Infinity).filter(isShown);
const identity = (node) => `${node.nodeName} ${node.dataset?.key ?? ""}`;

function reconcile(parent, wanted) {
  const spare = Map.groupBy(parent.childNodes, identity);
  const kept = wanted.map((node) => spare.get(identity(node))?.shift());
  for (const node of [...spare.values()].flat()) node.remove();
  let next = parent.firstChild;
  wanted.forEach((node, index) => {
    const current = kept[index] ?? node;
    if (current === next) next = next.nextSibling;
    else parent.insertBefore(current, next);
    if (current !== node) copy(node, current);
  });
}

// Taking away a tabindex that `update` set would drop the focus, and `open` is the user's doing.
const KEPT = ["tabindex", "open"];

function copy(from, to) {
  if (to.nodeType === Node.TEXT_NODE) {
    if (to.data !== from.data) to.data = from.data;
    return;
  }
  for (const name of to.getAttributeNames()) {
    if (!from.hasAttribute(name) && !KEPT.includes(name)) to.removeAttribute(name);
  }
  for (const { name, value } of from.attributes) {
    if (to.getAttribute(name) !== value) to.setAttribute(name, value);
  }
  to.onclick = from.onclick;
  reconcile(to, [...from.childNodes]);
}
