import { Controller, Get, Header, Query, UseGuards } from '@nestjs/common';
import type * as z from 'zod';
import { journalQuery } from '../../audit/journal-query.js';
import { Journal } from '../../audit/journal.js';
import { ApproverGuard } from '../auth/approver.guard.js';
import { UnclosedAttempts } from '../../plan/apply/unclosed-attempts.js';
import { Redactor } from '../../redaction/redactor.js';
import { ZodPipe } from './zod.pipe.js';

@Controller('v1/journal')
@UseGuards(ApproverGuard)
export class JournalController {
  constructor(
    private readonly journal: Journal,
    private readonly attempts: UnclosedAttempts,
    private readonly redactor: Redactor,
  ) {}

  @Get()
  @Header('Cache-Control', 'no-store')
  async searchJournal(
    @Query(new ZodPipe(journalQuery)) query: z.output<typeof journalQuery>,
  ): Promise<unknown> {
    const [unclosed, { records, hasMore, unreadable }] = await Promise.all([
      this.attempts.listAttempts(),
      this.journal.searchRecords(query),
    ]);
    const next_offset = hasMore ? query.offset + records.length : null;
    return this.redactor.redactValue({ unclosed, records, offset: query.offset, next_offset, unreadable });
  }
}
