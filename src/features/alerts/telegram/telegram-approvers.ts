import { Injectable } from '@nestjs/common';
import { AuthorDirectory } from '../../../plan/author-directory.js';
import { Settings } from '../../../settings/settings.js';
import { type Caller, createProcessCaller } from '../../../toolkit/caller.js';

/** Maps a Telegram user to the caller that they approve as. */
@Injectable()
export class TelegramApprovers {
  constructor(
    private readonly settings: Settings,
    private readonly authors: AuthorDirectory,
  ) {}

  /** Whether this process may record approvals at all. */
  get canApprove(): boolean {
    const { HQ_MCP_MODE, HQ_MCP_PROFILE } = this.settings.values;
    return HQ_MCP_MODE === 'rw' && HQ_MCP_PROFILE === 'human';
  }

  /** With a callers file, that file decides. Without one, a paired user has the rights of the person at the terminal. */
  findApprover(userId: number): Caller | undefined {
    const { HQ_MCP_OPERATOR_TELEGRAM_IDS: operators, HQ_MCP_CALLERS_FILE: callersFile } =
      this.settings.values;
    const operator = operators.find((each) => each.userId === userId);
    if (!operator || !this.canApprove) return undefined;
    if (operator.callerName === undefined)
      return callersFile ? undefined : createProcessCaller(this.settings, 'telegram', `telegram:${userId}`);
    const caller = this.authors.findApprover(operator.callerName);
    return caller && { ...caller, transport: 'telegram' };
  }
}
