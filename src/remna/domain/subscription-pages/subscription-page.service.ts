import { Injectable } from '@nestjs/common';
import { countBy, omit } from 'es-toolkit';
import { redactPatterns } from '../../../redaction/secret-patterns.js';
import { argType, paginateRows, type ReadContext, toPaging } from '../../../toolkit/index.js';
import type { PageRequest } from '../../../upstream/page.js';
import { SnippetRepository } from '../../api/snippet.repository.js';
import { type SubscriptionPage, SubscriptionPageRepository } from '../../api/subscription-page.repository.js';
import { summarizePage } from './page-summary.js';
import type { SubscriptionPageReport } from './subscription-page.schema.js';

export interface SubscriptionPageQuery extends PageRequest {
  uuid?: string;
  platform?: string;
  locale: string;
  include_bodies: boolean;
  include_snippets: boolean;
}

/** A body is about 300 kB. */
const MAX_BODIES = 5;

@Injectable()
export class SubscriptionPageService {
  constructor(
    private readonly pages: SubscriptionPageRepository,
    private readonly snippets: SnippetRepository,
  ) {}

  async readReport(context: ReadContext, query: SubscriptionPageQuery): Promise<SubscriptionPageReport> {
    const matchedPatterns: string[] = [];
    const scrubSecrets = (original: string): string => {
      const { text, found } = redactPatterns(original);
      matchedPatterns.push(...found);
      return text;
    };

    const [configs, snippets] = await Promise.all([
      this.readPages(context, query, scrubSecrets),
      query.include_snippets ? this.readSnippets(context) : null,
    ]);
    if (matchedPatterns.length > 0)
      context.addWarning(
        'secrets_scrubbed',
        'A value that matches a secret pattern was masked. The page itself is public.',
      );
    return {
      configs,
      snippets,
      scrubbed: { removed: matchedPatterns.length, by_shape: countBy(matchedPatterns, (pattern) => pattern) },
    };
  }

  private async readPages(
    context: ReadContext,
    query: SubscriptionPageQuery,
    scrubSecrets: (text: string) => string,
  ): Promise<SubscriptionPageReport['configs']> {
    const { value: allPages } = await context.readSource('the pages', this.pages.listPages());
    if (!allPages) return null;

    const { uuid, locale, platform, include_bodies } = query;
    const selection = paginateRows(
      uuid === undefined ? allPages : filterPages(context, allPages, uuid.toLowerCase()),
      query,
    );
    const items = await Promise.all(
      selection.rows.map(async (page, index) => {
        const body =
          include_bodies && index < MAX_BODIES
            ? await context.readSource("a page's content", this.pages.getPageBody(page.uuid))
            : undefined;
        return {
          ...page,
          bodyRead: body?.ok ?? false,
          summary: body?.ok ? summarizePage(body.value, { locale, platform, scrubSecrets }) : null,
        };
      }),
    );

    const bodiesRead = items.filter(({ bodyRead }) => bodyRead).length;
    if (!include_bodies)
      context.addWarning(
        'subpage_body_absent_from_listing',
        'A null summary was not read; it is not an empty page.',
      );
    else if (bodiesRead < items.length)
      context.addWarning(
        'subpage_bodies_not_all_read',
        `${bodiesRead} of ${items.length} pages were read. Pass uuid to read another.`,
      );

    return {
      declared_total: allPages.length,
      listed: allPages.length,
      returned: items.length,
      bodiesRead,
      ...omit(toPaging(selection, query), ['items']),
      items,
    };
  }

  private async readSnippets(context: ReadContext): Promise<SubscriptionPageReport['snippets']> {
    const { value: snippets } = await context.readSource('snippets', this.snippets.listSnippets());
    if (!snippets) return null;
    if (snippets.length === 0) context.addWarning('feature_present_but_unused', 'The panel has no snippets.');
    return {
      total: snippets.length,
      items: snippets.map(({ name, snippet }) => ({ name, entries: snippet })),
    };
  }
}

function filterPages(context: ReadContext, pages: SubscriptionPage[], uuid: string): SubscriptionPage[] {
  const matches = pages.filter((page) => page.uuid === uuid);
  if (!argType.uuid.isValid(uuid))
    context.addWarning('subpage_uuid_malformed', 'uuid is not a UUID. Omit it to list the pages.');
  else if (matches.length === 0)
    context.addWarning('subpage_config_not_found', `There is no such page: uuid=${uuid}.`);
  return matches;
}
