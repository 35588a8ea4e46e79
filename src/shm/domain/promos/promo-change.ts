import type { Draft, Subject } from '../../../plan/index.js';
import type { NewPromos, PromoTerms } from '../../api/promo-edit.repository.js';
import type { PromoRow } from '../../api/promo.repository.js';

export interface CodeUpdate {
  code: string;
  ownerId: number;
  terms: Partial<PromoTerms>;
  previous: Partial<PromoTerms>;
}

export interface DiscountChange {
  type: 'discount';
  user_id: number;
  percent: number;
  previous: number;
}

export type CodeChange = { type: 'create'; promos: NewPromos } | { type: 'update'; updates: CodeUpdate[] };

export type PromoChange = CodeChange | DiscountChange;

export type CodeDraft = Draft<CodeChange>;

export const PROMO_LOCKS = ['shm:promos'];

export function getTerms({ settings, expire }: PromoRow): PromoTerms {
  return { isEnabled: settings?.status ?? true, uses: settings?.reusable ? settings.quantity : null, expire };
}

/** How often `row` could be redeemed with `terms`. Null is unlimited. */
export function countOpenUses(row: PromoRow, terms: PromoTerms = getTerms(row)): number | null {
  const isExpired = terms.expire !== null && Date.parse(terms.expire) < Date.now();
  if (!terms.isEnabled || isExpired || row.used !== null) return 0;
  if (!row.settings?.reusable) return 1;
  // SHM refuses only a quantity of exactly 0.
  return terms.uses !== null && terms.uses >= 0 ? terms.uses : null;
}

/** The personal codes among a client's `rows` that can be redeemed. */
export function selectOpenPersonalCodes(rows: PromoRow[]): PromoRow[] {
  return rows.filter((row) => row.settings?.hq_personal && countOpenUses(row) !== 0);
}

export function createTemplateSubject(id: string): Subject {
  return { system: 'shm', type: 'template', id, name: id };
}

export function describeRedemption(hasCloudAccount: boolean): string {
  return hasCloudAccount
    ? 'SHM redeems codes only while its cloud subscription is paid, which was not checked.'
    : 'This SHM cannot redeem codes: it has no SHM cloud account, and answers each redemption with HTTP 403.';
}
