// The page's words and times, in the first of the browser's languages that it has.

import en from "./en.js";
import zh, { fields as zhFields, meanings } from "./zh.js";
import { fields as zhSettings } from "./zh-maintenance.js";

const preferred = navigator.languages.find((tag) => /^(en|zh)\b/i.test(tag)) ?? "en";
const chinese = /^zh/i.test(preferred);

export const language = chinese ? "zh-CN" : "en";
export const words = chinese ? zh : en;

const times = new Intl.DateTimeFormat(language, {
  dateStyle: "medium",
  timeStyle: "medium",
  hourCycle: "h23",
});

export const formatTime = (seconds) => times.format(seconds * 1000);

/** The label and help of a spec's field. The server's own are in English. */
export const fieldWords = (field) =>
  (chinese && (zhFields[field.name] ?? zhSettings[field.name])) || field;

export const choiceName = (choice) => words.choices[choice] ?? choice;

/** A newer sidecar may give a reason that this page has no words for. */
export const reasonName = (reason) => words.reasons[reason] ?? reason;

/** What a reason means, for those who are not reading the cluster's messages in their language. */
export const meaningOf = (reason) => chinese && meanings[reason];
