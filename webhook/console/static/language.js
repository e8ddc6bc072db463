// The page's words and times, in the first of the browser's languages that it has.

import en from "./en.js";
import zh from "./zh.js";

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

/** A newer sidecar may give a reason that this page has no words for. */
export const reasonName = (reason) => words.reasons[reason] ?? reason;
