const INVISIBLE = /(?![\t\n\r])[\p{Cc}\p{Cf}\p{Default_Ignorable_Code_Point}\p{Zl}\p{Zp}]/u;
// One variation selector and one joiner are how an emoji is spelled; more than that can carry a message.
const EMOJI =
  /\p{Extended_Pictographic}\p{Emoji_Modifier}?\uFE0F?(?:\u200D(?=\p{Extended_Pictographic}))?|[\d#*]\uFE0F\u20E3/u;
const EMOJI_OR_INVISIBLE = new RegExp(`(${EMOJI.source})|${INVISIBLE.source}`, 'gu');

/** Removes invisible characters, which could carry instructions that a model reads and a person does not. */
export function stripInvisible(text: string): string {
  return INVISIBLE.test(text) ? text.replace(EMOJI_OR_INVISIBLE, '$1') : text;
}

/** Also what only looks blank, the brackets of our own markers, and the margin of a terminal prompt. */
const DECEPTIVE = /(?! )[\p{Zs}\p{Cs}\p{Co}\r\u2800⟦⟧│]/u;
const EMOJI_OR_ESCAPED = new RegExp(`${EMOJI_OR_INVISIBLE.source}|${DECEPTIVE.source}`, 'gu');

/** For a person who must see every character: replaces each invisible one with its code point, as `⟦U+202E⟧`. */
export function escapeInvisible(text: string): string {
  return text.replace(EMOJI_OR_ESCAPED, (match, emoji?: string) => emoji ?? formatCodePoint(match));
}

/** Like `escapeInvisible`, and the result is one line. */
export function escapeLine(text: string): string {
  return escapeInvisible(text).replace(/[\t\n]/g, formatCodePoint);
}

function formatCodePoint(character: string): string {
  return `⟦U+${character.codePointAt(0)?.toString(16).toUpperCase().padStart(4, '0')}⟧`;
}

/** Shortens untrusted text for quoting: one line, with each URL reduced to its origin. */
export function createExcerpt(text: string, maxLength = 300): string {
  const line = stripInvisible(text)
    .replace(/(https?:\/\/)(?:[^\s/]{0,256}@)?([^\s"'/?]*)[^\s"']*/gi, '$1$2')
    .replace(/\s+/g, ' ')
    .trim();
  // Cutting inside a word could leave half of a secret, which redaction would no longer recognise.
  return line.length <= maxLength ? line : `${line.slice(0, line.lastIndexOf(' ', maxLength) + 1)}…`;
}
