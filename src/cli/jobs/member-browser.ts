import { log, text } from '@clack/prompts';
import type { ItemDetails } from '../../jobs/job-views.js';
import type { MemberQuery } from '../../jobs/member-query.js';
import { stripInvisible } from '../../redaction/visible-text.js';
import type { Page } from '../../upstream/page.js';
import { awaitAnswer } from '../interactive.js';
import { formatMember } from './job-text.js';

const PAGE_SIZE = 20;

/** Lets the approver page through and search the members of a job, until the answer is empty. */
export async function browseMembers(
  listMembers: (query: MemberQuery) => Promise<Page<ItemDetails>>,
): Promise<void> {
  const query: MemberQuery = { limit: PAGE_SIZE, offset: -PAGE_SIZE };
  for (;;) {
    const message =
      'Members: type next for a page of them, or an id or a name to search. Leave it empty to decide.';
    const answer = ((await awaitAnswer<string | undefined>(text({ message }))) ?? '').trim();
    if (answer === '') return;
    if (answer.toLowerCase() === 'next') query.offset += PAGE_SIZE;
    else Object.assign(query, { search: answer, offset: 0 });
    const { rows, total } = await listMembers(query);
    const range = rows.length > 0 ? `${query.offset + 1} to ${query.offset + rows.length}` : 'None';
    log.message([...rows.map((row) => stripInvisible(formatMember(row))), `${range} of ${total}`]);
    if (query.offset + PAGE_SIZE >= total) Object.assign(query, { search: undefined, offset: -PAGE_SIZE });
  }
}
