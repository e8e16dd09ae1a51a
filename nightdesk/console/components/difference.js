import { h } from "../lib/dom.js";

const MOST_COMPARISONS = 4_000_000;

/** One text, with the words that it lost and gained since another marked. */
export function difference(before, after) {
  const runs = [];
  for (const [tag, word] of edits(split(before), split(after))) {
    if (runs.at(-1)?.tag === tag) runs.at(-1).text += word;
    else runs.push({ tag, text: word });
  }
  return h(
    "p.prose.difference",
    runs.map(({ tag, text }) => h(tag, text)),
  );
}

function split(text) {
  return text.match(/\S+\s*|\s+/g) ?? [];
}

/** Walks the longest common subsequence of the two lists of words. */
function* edits(old, now) {
  if (old.length * now.length > MOST_COMPARISONS) {
    return yield* [
      ["del", old.join("")],
      ["ins", now.join("")],
    ];
  }
  const same = (i, j) => i < old.length && j < now.length && old[i].trim() === now[j].trim();
  const common = Array.from({ length: old.length + 1 }, () => new Uint16Array(now.length + 1));
  for (let i = old.length - 1; i >= 0; i--) {
    for (let j = now.length - 1; j >= 0; j--) {
      common[i][j] = same(i, j)
        ? common[i + 1][j + 1] + 1
        : Math.max(common[i + 1][j], common[i][j + 1]);
    }
  }
  for (let i = 0, j = 0; i < old.length || j < now.length;) {
    if (same(i, j)) {
      yield ["span", now[j++]];
      i++;
    } else if (i < old.length && (j === now.length || common[i + 1][j] >= common[i][j + 1])) {
      yield ["del", old[i++]];
    } else {
      yield ["ins", now[j++]];
    }
  }
}
