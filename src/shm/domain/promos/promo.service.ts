import { Injectable } from '@nestjs/common';
import { difference, uniq } from 'es-toolkit';
import { type ReadContext, toPaging } from '../../../toolkit/index.js';
import type { PageRequest } from '../../../upstream/page.js';
import { isCodeDefinition, PromoRepository, type PromoRow } from '../../api/promo.repository.js';
import { ClientExistenceService } from '../clients/client-existence.service.js';
import { describeCode } from './promo-code.js';
import type { PromoCode, PromoListing } from './promo.schema.js';

export interface PromoQuery extends PageRequest {
  code?: string;
  user_id?: number;
}

@Injectable()
export class PromoService {
  constructor(
    private readonly promos: PromoRepository,
    private readonly existence: ClientExistenceService,
  ) {}

  async listCodes(
    context: ReadContext,
    { code, user_id: userId, limit, offset }: PromoQuery,
  ): Promise<PromoListing> {
    const pageRequest = { limit, offset };
    const isCustomerScoped = context.customer !== undefined;
    const [page, padded] = await Promise.all([
      this.promos.listRows({ code, userId }, pageRequest),
      isCustomerScoped
        ? undefined
        : context.readSource('codes with stray white space', this.promos.listPadded()),
      this.existence.checkClientFilter(context, userId),
    ]);
    const complete = page.rows.length === page.total;
    const exact = [...page.rows, ...(await this.findDefinitions(page.rows, code))];
    const rows =
      code !== undefined && exact.length === 0
        ? findPaddedMatches(context, code, padded?.value ?? [])
        : exact;
    if (code !== undefined && rows.length === 0 && padded?.ok !== false)
      context.addWarning('promo_code_not_found', 'No promo code matches the argument `code`.');

    const view = {
      userId,
      isCustomerScoped,
      hasAllRows: complete && userId === undefined,
      isPartialPage: !complete,
    };
    const codes = [...Map.groupBy(rows, ({ id }) => id.toLowerCase()).values()].flatMap((codeRows) =>
      codeRows[0] ? describeCode(codeRows[0].id, codeRows, view) : [],
    );
    addWarnings(context, codes, code !== undefined);
    return {
      matched: codes.length,
      complete,
      ...toPaging(page, pageRequest),
      rowsRead: page.rows.length,
      scannedWholeTable: complete && code === undefined && userId === undefined,
      codes,
      whitespaceIds: padded?.value ? uniq(padded.value.map(({ id }) => id)) : null,
      whitespaceSweepCoversWholeTable: padded?.ok ?? null,
    };
  }

  /** A page can contain a redemption without its definition row, or no row of the requested `code`. */
  private async findDefinitions(rows: PromoRow[], code: string | undefined): Promise<PromoRow[]> {
    if (code !== undefined && rows.length === 0)
      return [(await this.promos.findOldestRow(code)) ?? []].flat();
    const getCodeIds = (some: PromoRow[]): string[] => some.map(({ id }) => id);
    return this.promos.listUnusedRows(
      difference(getCodeIds(rows), getCodeIds(rows.filter(isCodeDefinition))),
    );
  }
}

function findPaddedMatches(context: ReadContext, code: string, padded: PromoRow[]): PromoRow[] {
  const rows = padded.filter(({ id }) => id.trim().toLowerCase() === code.toLowerCase());
  if (rows.length > 0)
    context.addWarning(
      'promo_code_matched_after_normalizing',
      'No code matches exactly; the listed one differs only by white space.',
    );
  return rows;
}

function addWarnings(context: ReadContext, codes: PromoCode[], isSingleCode: boolean): void {
  if (codes.some(({ id }) => id !== id.trim()))
    context.addWarning(
      'promo_id_has_whitespace',
      'A code is stored with white space around it, so typing it does not redeem it.',
      'Create it again without the white space.',
    );
  if (isSingleCode && codes.some(({ state }) => state === 'exhausted' || state === 'used'))
    context.addWarning('promo_code_exhausted', 'The code has no uses left.');
  if (codes.some(({ matchedBy }) => matchedBy?.includes('owner')))
    context.addWarning(
      'promo_owner_rows_included',
      'Codes that the client owns are listed too; see matchedBy.',
    );
}
