import { maxBy } from 'es-toolkit';
import type { ReadContext } from '../../../toolkit/index.js';
import { isCodeDefinition, type PromoRow } from '../../api/promo.repository.js';
import type { OwnedCode, PromoCode } from './promo.schema.js';

export interface PromoView {
  /** The `user_id` filter. */
  userId: number | undefined;
  /** Hides other clients' redemptions, including their count. */
  isCustomerScoped: boolean;
  /** Every row of the code was read. */
  hasAllRows: boolean;
  /** Other pages exist, and may hold any of the redemptions. */
  isPartialPage: boolean;
}

/** In the order in which SHM refuses a redemption. */
function getPromoState(definition: PromoRow | undefined): PromoCode['state'] {
  if (!definition) return 'unknown';
  const { settings, expire, used } = definition;
  if (settings?.status === false) return 'disabled';
  if (expire && Date.parse(expire) < Date.now()) return 'expired';
  if (settings?.reusable && settings.quantity === 0) return 'exhausted';
  return used ? 'used' : 'active';
}

function countRemainingUses({ settings, used }: PromoRow): number | null {
  return settings?.reusable ? settings.quantity : Number(used === null);
}

export function describeCode(
  id: string,
  rows: PromoRow[],
  { userId, isCustomerScoped, hasAllRows, isPartialPage }: PromoView,
): PromoCode {
  const definition = rows.find(isCodeDefinition);
  const redemptions = rows.filter(({ used, used_by }) => used && (!isCustomerScoped || used_by === userId));
  // A single-use code is one row, so no page can hold a part of it.
  const hasAllRedemptions = !isPartialPage || (definition !== undefined && !definition.settings?.reusable);
  const roles = {
    owner: definition !== undefined && definition.user_id === userId,
    redeemer: redemptions.some(({ used_by }) => used_by === userId),
  };
  return {
    id,
    state: getPromoState(definition),
    ...(userId !== undefined && {
      matchedBy: (['owner', 'redeemer'] as const).filter((role) => roles[role]),
    }),
    hasDefinitionRow: definition !== undefined,
    templateId: definition?.template_id ?? null,
    createdAt: definition?.created ?? null,
    expire: definition?.expire ?? null,
    amount: definition?.settings?.amount ?? null,
    reusable: definition ? (definition.settings?.reusable ?? false) : true,
    status: definition ? Number(definition.settings?.status ?? true) : null,
    remaining: definition && (!isCustomerScoped || roles.owner) ? countRemainingUses(definition) : null,
    rows: hasAllRows ? rows.length : null,
    redemptions: hasAllRows ? redemptions.length : null,
    lastUsedAt: (hasAllRedemptions && maxBy(redemptions, ({ used }) => Date.parse(used ?? ''))?.used) || null,
    usedBy:
      hasAllRedemptions || redemptions.length > 0
        ? redemptions.flatMap(({ used_by }) => used_by ?? [])
        : null,
    ...(id !== id.trim() && { whitespace: true, idQuoted: JSON.stringify(id), idLength: id.length }),
  };
}

export function toOwnedCode(
  context: ReadContext,
  { id, created, expire, settings, used, used_by }: PromoRow,
): OwnedCode {
  const canSeeRedeemer = !context.customer || used_by === context.customer.clientId;
  return {
    code: id,
    created,
    expire,
    reusable: settings?.reusable ?? false,
    status: Number(settings?.status ?? true),
    used: used !== null,
    usedAt: canSeeRedeemer ? used : null,
    usedBy: canSeeRedeemer ? used_by : null,
  };
}
