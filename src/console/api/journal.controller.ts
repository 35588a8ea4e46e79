import { Body, Controller, Get, HttpCode, Param, Post, Query, UseGuards } from '@nestjs/common';
import * as z from 'zod';
import { HttpCaller } from '../../http/auth/http-caller.decorator.js';
import { JsonBodyPipe, planIdPipe, ZodPipe } from '../../http/rest/zod.pipe.js';
import { type UnclosedAttempt, UnclosedAttempts } from '../../plan/apply/unclosed-attempts.js';
import { AttemptRepository } from '../../plan/storage/attempt.repository.js';
import { Redactor } from '../../redaction/redactor.js';
import type { Caller } from '../../toolkit/caller.js';
import { ToolError } from '../../toolkit/index.js';
import { WriteHistory, type WritePage, type WriteQuery, writeQuery } from '../journal/write-history.js';
import { RequiresRight, RightsGuard } from './rights.guard.js';
import { HeadlineMapper, type WriteHeadline } from './write-headline.js';

const READ_BACK_TIMEOUT_MS = 4000;

const settlementBody = z.strictObject({ outcome: z.enum(['verified', 'not_applied']) });

@Controller('v1/console')
@UseGuards(RightsGuard)
@RequiresRight('approve')
export class JournalController {
  constructor(
    private readonly history: WriteHistory,
    private readonly attempts: AttemptRepository,
    private readonly unclosed: UnclosedAttempts,
    private readonly headlines: HeadlineMapper,
    private readonly redactor: Redactor,
  ) {}

  @Get('writes')
  async searchWrites(@Query(new ZodPipe(writeQuery)) query: WriteQuery): Promise<WritePage> {
    return this.headlines.escapeTexts(await this.history.searchWrites(query));
  }

  /** Reads no backend, so it is as quick while one is down. */
  @Get('attempts')
  async listUnclosedAttempts(): Promise<WriteHeadline[]> {
    const attempts = await this.attempts.listUnsettledAttempts();
    return attempts.map((attempt) => this.headlines.toAttemptHeadline(attempt));
  }

  @Get('attempts/:id')
  async inspectAttempt(@Param('id', planIdPipe) id: string): Promise<UnclosedAttempt> {
    const attempt = await this.unclosed.inspectAttempt(id, READ_BACK_TIMEOUT_MS);
    return this.headlines.escapeTexts(this.redactor.redactValue(attempt) as UnclosedAttempt);
  }

  /** Settling unblocks an equal write, so it needs a second person, as an approval does. */
  @Post('attempts/:id/settle')
  @HttpCode(204)
  async settleAttempt(
    @HttpCaller('rest') caller: Caller,
    @Param('id', planIdPipe) id: string,
    @Body(new JsonBodyPipe(settlementBody)) { outcome }: z.output<typeof settlementBody>,
  ): Promise<void> {
    if ((await this.attempts.findAttempt(id))?.author.name === caller.name)
      throw new ToolError(
        'approval_required',
        `${caller.name} is the author of plan_id=${id}; somebody other than its author must settle it`,
      );
    await this.unclosed.settleAttempt(id, outcome, caller);
  }
}
