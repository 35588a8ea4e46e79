import { matchSubstrings, type Where } from '../../api/shm-filter.js';

/** Given name, patronymic and surname. The conditions for more words, or a longer text, would not fit in a URL. */
const MAX_WORDS = 3;
const MAX_LENGTH = 64;

/** Matches a `full_name` that contains the words of `text` in any order, such as surname first. */
export function matchFullName(text: string): Where[] {
  const words = text.split(/,? /);
  const orders = words.length <= MAX_WORDS && text.length <= MAX_LENGTH ? listPermutations(words) : [[text]];
  return orders.map((order) => ({ full_name: matchSubstrings(...order) }));
}

function listPermutations(words: string[]): string[][] {
  if (words.length <= 1) return [words];
  return words.flatMap((word, index) =>
    listPermutations(words.toSpliced(index, 1)).map((rest) => [word, ...rest]),
  );
}
