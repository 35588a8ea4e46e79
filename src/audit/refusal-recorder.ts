import { Injectable, type OnModuleInit } from '@nestjs/common';
import { isPlainObject, noop } from 'es-toolkit';
import { hashSecretArguments } from '../toolkit/arguments/secret-arguments.js';
import { type FinishedCall, ToolExecutor } from '../toolkit/tool-executor.js';
import { Journal } from './journal.js';

const MAX_NAMES = 30;

/** Journals every refused call of a write tool, whichever guard, pipe or check refused it. */
@Injectable()
export class RefusalRecorder implements OnModuleInit {
  constructor(
    private readonly executor: ToolExecutor,
    private readonly journal: Journal,
  ) {}

  onModuleInit(): void {
    this.executor.addObserver((finished) => this.recordRefusal(finished));
  }

  private async recordRefusal({ call, args, outcome }: FinishedCall): Promise<void> {
    if (outcome.ok || call?.tool.access !== 'rw') return;
    const argumentsObject = isPlainObject(args) ? args : {};
    // What failed validation, or never reached it, could be anything: only its names are kept.
    const isUnvalidated = outcome.error.code === 'invalid_input' || outcome.error.code === 'not_found';
    const input = isUnvalidated
      ? Object.keys(argumentsObject).slice(0, MAX_NAMES)
      : hashSecretArguments(call.tool, argumentsObject);
    // The refusal stands whether or not it can be stored, and the log has it either way.
    await this.journal
      .appendEvent(call.caller, {
        tool: call.tool.name,
        ...call.subject,
        outcome: 'rejected',
        input,
        error: outcome.error,
      })
      .catch(noop);
  }
}
