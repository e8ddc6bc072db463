// The page's words and times, in the first of the browser's languages that it has.

import en from "./en.js";
import zh, { failures, fields as zhFields, meanings } from "./zh.js";

const preferred = navigator.languages.find((tag) => /^(en|zh)\b/i.test(tag)) ?? "en";
export const chinese = /^zh/i.test(preferred);

export const language = chinese ? "zh-CN" : "en";
export const words = chinese ? zh : en;

const times = new Intl.DateTimeFormat(language, {
  dateStyle: "medium",
  timeStyle: "medium",
  hourCycle: "h23",
});

export const ownZone = times.resolvedOptions().timeZone;
export const formatTime = (seconds) => times.format(seconds * 1000);

/** Without the date, if that is today's. */
export function briefTime(seconds) {
  const date = new Date(seconds * 1000);
  const isToday = date.toDateString() === new Date().toDateString();
  return isToday ? date.toLocaleTimeString(language, { hourCycle: "h23" }) : formatTime(seconds);
}

/** A moment in a window's time zone, and in the browser's if the clocks there read otherwise. */
export function inBothZones(seconds, zone = "UTC") {
  const parts = { weekday: "short", month: "short", day: "numeric", hour: "2-digit" };
  const style = { ...parts, minute: "2-digit", hourCycle: "h23" };
  const date = new Date(seconds * 1000);
  const at = (timeZone) => date.toLocaleString(language, { ...style, timeZone });
  const own = `${at(ownZone)} ${ownZone}`;
  try {
    return at(zone) === at(ownZone) ? `${at(zone)} ${zone}` : `${at(zone)} ${zone} (${own})`;
  } catch {
    return own; // the zone is newer than the browser
  }
}

/** In its two largest units. */
export function formatDuration(seconds) {
  const amounts = [seconds / 86400, (seconds / 3600) % 24, (seconds / 60) % 60, seconds % 60];
  const parts = amounts.map((n, unit) => n >= 1 && `${Math.floor(n)} ${words.units[unit]}`);
  const first = parts.findIndex(Boolean);
  if (first < 0) return `0 ${words.units.at(-1)}`;
  return parts.slice(first, first + 2).filter(Boolean).join(" ");
}

/** The label and help of a spec's field. The server's own are in English. */
export const fieldWords = (field) => (chinese && zhFields[field.name]) || field;

/** A newer sidecar may give a reason that this page has no words for. */
export const reasonName = (reason) => words.reasons[reason] ?? reason;

export const choiceName = (choice) => words.choices[choice] ?? reasonName(choice);

/** What a reason means, for those who are not reading the cluster's messages in their language. */
export const meaningOf = (reason) => chinese && meanings[reason];
export const failureMeaning = (reason) => chinese && failures[reason];
