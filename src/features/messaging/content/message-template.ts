import { uniq } from 'es-toolkit';
import { stripInvisible } from '../../../redaction/visible-text.js';
import { ToolError } from '../../../toolkit/index.js';
import type { Placeholder } from './placeholder.js';

const PLACEHOLDER = /\{\{?([^{}]*)\}\}?/g;
/** A secret that touched other text could become part of another site's URL. */
const SEPARATED_START = /(^|\s)[("«]?$/;
const SEPARATED_END = /^[.,;!)"»]*(\s|$)/;

/** An author's text with validated placeholders. Values are inserted in one pass, and never read as syntax. */
export class MessageTemplate {
  /** Without invisible characters, and with each placeholder spelled as `{name}`. */
  readonly source: string;
  readonly placeholders: Placeholder[];

  constructor(parameter: string, text: string, knownPlaceholders: ReadonlyMap<string, Placeholder>) {
    this.source = stripInvisible(text.toWellFormed())
      .replace(/\r\n?/g, '\n')
      .replace(PLACEHOLDER, (_, name: string) => `{${name.trim().toLowerCase()}}`)
      .trim();
    const createError = (problem: string): ToolError =>
      new ToolError('invalid_input', `${parameter} ${problem}`);
    if (this.source === '') throw createError('has no visible character');
    if (/[{}]/.test(this.source.replace(/\{[^{}]*\}/g, ''))) throw createError('has an unmatched brace');

    const placeholders = this.source.matchAll(PLACEHOLDER).map(({ 0: token, 1: name = '', index }) => {
      const placeholder = knownPlaceholders.get(name);
      if (!placeholder) {
        const expected = [...knownPlaceholders.keys()].map((each) => `{${each}}`).join(', ');
        throw createError(`has the unknown placeholder ${token.slice(0, 40)}; expected ${expected}`);
      }
      const isSeparated =
        SEPARATED_START.test(this.source.slice(0, index)) &&
        SEPARATED_END.test(this.source.slice(index + token.length));
      if (placeholder.isSecret && !isSeparated)
        throw createError(`must have a space or a line break on each side of ${token}`);
      return placeholder;
    });
    this.placeholders = uniq(placeholders.toArray());
  }

  /** A placeholder that `values` lacks stays as it is. */
  renderText(values: ReadonlyMap<string, string>): string {
    return this.source.replace(PLACEHOLDER, (token, name: string) => values.get(name) ?? token);
  }
}
