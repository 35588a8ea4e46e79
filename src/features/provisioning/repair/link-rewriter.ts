import { isPlainObject, mapValues, omit } from 'es-toolkit';
import type { PanelUser } from '../../../remna/api/panel-user.schema.js';
import {
  getLinkId,
  LINK_FIELDS,
  listOutdatedCopies,
  listTextFields,
  MAX_STORED_DEPTH,
  type StoredLink,
} from '../../identity/link/stored-link.js';

export type RawUser = Record<string, unknown> & { subscriptionUrl: string };

/** A revoke replaces these too, and templates store ready-made `vless://` keys that contain them. */
const CREDENTIAL_FIELDS = new Set(['vlessUuid', 'trojanPassword', 'ssPassword']);
/** Fields of older panels' records, which would outlive the account or the link that they describe. */
const OBSOLETE_FIELDS = ['uuid', 'happ'];
/** Shorter text could occur by chance. */
const MIN_REPLACED_LENGTH = 8;
const MAX_REPLACEMENTS = 50;
const BASE64_RUN = /(?<![^\s"=]|:\/)(ss:\/\/)?([A-Za-z0-9+/]{24,}={0,2})/g;
/** A subscription is base64, and so is a Shadowsocks key within it. */
const MAX_ENCODING_DEPTH = 2;

/** Replaces every copy of an account's old link and credentials in stored values, and preserves their structure. */
export class LinkRewriter {
  private readonly outdatedCopies: Set<string>;
  private readonly replacements: [oldText: string, newText: string][];

  constructor(
    storedValues: readonly unknown[],
    link: StoredLink,
    private readonly account: PanelUser,
    private readonly rawUser: RawUser,
  ) {
    const outdated = listOutdatedCopies(link, account);
    this.outdatedCopies = new Set(outdated);
    this.replacements = [
      ...outdated.filter((copy) => URL.canParse(copy)).map((copy) => [copy, account.subscriptionUrl]),
      ...outdated.map((copy) => [getLinkId(copy), account.shortUuid]),
      ...storedValues
        .flatMap((value) => listTextFields(value))
        .filter(([name]) => CREDENTIAL_FIELDS.has(name))
        .map(([name, text]) => [text, rawUser[name]]),
    ]
      .filter(
        (pair): pair is [string, string] =>
          pair.every((text) => typeof text === 'string') && String(pair[0]).length >= MIN_REPLACED_LENGTH,
      )
      .filter(([oldText, newText]) => !newText.includes(oldText))
      .slice(0, MAX_REPLACEMENTS);
  }

  rewriteValue(value: unknown, name = '', depth = 0): unknown {
    if (typeof value === 'string') return this.rewriteField(name, value);
    if (depth >= MAX_STORED_DEPTH) return value;
    if (Array.isArray(value)) return value.map((item) => this.rewriteValue(item, '', depth + 1));
    if (!isPlainObject(value)) return value;
    const rewritten = mapValues(value, (child, key) => this.rewriteValue(child, String(key), depth + 1));
    const isPanelRecord = 'username' in value && ('shortUuid' in value || 'subscriptionUrl' in value);
    return isPanelRecord ? { ...omit(rewritten, OBSOLETE_FIELDS), ...this.rawUser } : rewritten;
  }

  private rewriteField(name: string, text: string): string {
    if (!this.outdatedCopies.has(text)) return this.rewriteText(text, MAX_ENCODING_DEPTH);
    const isLink = LINK_FIELDS.some((field) => field === name) || text.includes('/');
    return isLink ? this.account.subscriptionUrl : this.account.shortUuid;
  }

  private rewriteText(text: string, encodingDepth: number): string {
    const replaced = this.replacements.reduce(
      (result, [oldText, newText]) => result.replaceAll(oldText, () => newText),
      text,
    );
    if (encodingDepth === 0) return replaced;
    return replaced.replace(BASE64_RUN, (run, scheme: string | undefined, encoded: string) => {
      const decoded = Buffer.from(encoded, 'base64').toString('latin1');
      const rewritten = this.rewriteText(decoded, encodingDepth - 1);
      return rewritten === decoded
        ? run
        : (scheme ?? '') + Buffer.from(rewritten, 'latin1').toString('base64');
    });
  }
}
