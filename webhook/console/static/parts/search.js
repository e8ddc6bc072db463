// Which rows a search finds.

const wordsOf = (text) => text.toLowerCase().split(/\s+/).filter(Boolean);
const withoutPunctuation = (word) => word.replace(/^\p{P}+|\p{P}+$/gu, "");

/**
 * Gives a test that a row's texts pass if they hold every term. A term that is one of `nodeNames`
 * must stand as a word of its own, so that 10.0.0.1 does not find 10.0.0.17.
 */
export function matcher(query, nodeNames) {
  const tests = wordsOf(query).map((term) =>
    nodeNames.has(term)
      ? (word) => withoutPunctuation(word) === term
      : (word) => word.includes(term),
  );
  if (!tests.length) return () => true;
  return (texts) => {
    const found = wordsOf(texts.join(" "));
    return tests.every((test) => found.some(test));
  };
}
