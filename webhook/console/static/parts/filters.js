// The controls that narrow a list. `name` is each one's parameter in the address.

import { words } from "../text/language.js";
import { h, update } from "./dom.js";

export const { compare: byName } = new Intl.Collator("en", { numeric: true });

/** A choice of one exact value. `valuesOf(item)` gives those that an item has. */
export function exact(name, valuesOf) {
  const control = h("select");
  let offered = "";
  return {
    ...labelled(name, control),
    passes: (item, value) => valuesOf(item).includes(value),
    show(value, items) {
      const values = [...new Set([value, ...items.flatMap(valuesOf)])].filter(Boolean).sort(byName);
      if (JSON.stringify(values) !== offered) {
        offered = JSON.stringify(values);
        const option = (each) => h("option", { value: each, "data-key": each }, each);
        update(control, h("option", {}, words.all), values.map(option));
        control.options[0].value = "";
      }
      control.value = value;
    },
  };
}

/** A day in the browser's time zone. `passes(item, start, end)` gets its bounds in seconds. */
export function day(name, passes) {
  const control = h("input", { type: "date", max: "9999-12-31" });
  const seconds = (date, time) => new Date(`${date}T${time}`) / 1000;
  return {
    ...labelled(name, control),
    passes: (item, date) => passes(item, seconds(date, "00:00:00"), seconds(date, "23:59:59")),
    show(value) {
      if (control.value !== value) control.value = value; // or a half-typed date would be lost
    },
  };
}

function labelled(name, control) {
  control.id = `filter-${name}`;
  const label = h("label", { for: control.id }, words.filterBy[name]);
  return { name, control, element: h("div.filter", {}, label, control) };
}
