import { type Catalogue, ENGLISH } from './english.js';
import { RUSSIAN } from './russian.js';

const CATALOGUES = { en: ENGLISH, ru: RUSSIAN };

/** The first of the browser's languages that has a catalogue. */
export const language =
  navigator.languages.map((tag) => tag.split('-')[0]).find((code) => code === 'en' || code === 'ru') ?? 'en';

export const messages: Catalogue = CATALOGUES[language];

/** For a key that comes from the server, and that the catalogue may lack. */
export function findLabel(labels: Record<string, string>, key: string): string | undefined {
  return Object.hasOwn(labels, key) ? labels[key] : undefined;
}
