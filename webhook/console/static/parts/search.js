// Which rows a search finds.

const plain = (text) => text.normalize("NFKC").toLowerCase().replace(/\s+/g, " ");
// A phrase in straight or curly quotes, whose end may not have been typed yet, or else a word.
const TERM = /["“”]([^"“”]*)["“”]?|[^ "“”]+/g;

/**
 * Gives a test that a row's texts pass if they hold every term. A term that is one of `nodeNames`
 * may not be part of a longer number, so that 10.0.0.1 does not find 10.0.0.17.
 */
export function matcher(query, nodeNames) {
  const terms = [...plain(query).matchAll(TERM)].map(([word, phrase]) => phrase ?? word);
  const tests = terms.map((term) => {
    if (!nodeNames.has(term)) return (text) => text.includes(term);
    const [before, after] = [/^\d/.test(term) ? "(?<!\\d)" : "", /\d$/.test(term) ? "(?!\\d)" : ""];
    const pattern = new RegExp(before + term.replaceAll(".", "\\.") + after);
    return (text) => pattern.test(text);
  });
  if (!tests.length) return () => true;
  return (texts) => {
    const text = plain(texts.join(" "));
    return tests.every((test) => test(text));
  };
}
