import { Injectable } from '@nestjs/common';
import { ToolExecutor } from '../../toolkit/tool-executor.js';
import { type Author, AuthorDirectory } from '../author-directory.js';

export interface DeferredOutcome {
  /** The `status` of `ops_confirm`, or `refused`. */
  status: string;
  /** A sentence for the approver. */
  message: string;
}

/** Confirms an approved plan as its author, under the guards and with the permissions that the author has now. */
@Injectable()
export class AuthorConfirmer {
  constructor(
    private readonly authors: AuthorDirectory,
    private readonly executor: ToolExecutor,
  ) {}

  async confirmAsAuthor(planId: string, author: Author): Promise<DeferredOutcome> {
    const caller = this.authors.findCaller(author);
    if (!caller)
      return {
        status: 'refused',
        message: `It was not applied: this process has no caller named ${author.name}. Its author can confirm it.`,
      };
    const outcome = await this.executor.executeCall(caller, 'ops_confirm', { plan_id: planId });
    if (!outcome.ok) return { status: 'refused', message: `It was not applied: ${outcome.error.message}` };
    const status = String(outcome.data.status);
    const warnings = (outcome.data.warnings ?? []) as { message: string }[];
    const sentences = [`It was confirmed as its author asked, with status=${status}.`];
    return { status, message: [...sentences, ...warnings.map(({ message }) => message)].join(' ') };
  }
}
