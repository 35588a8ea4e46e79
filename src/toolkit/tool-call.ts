import type { ExecutionContext } from '@nestjs/common';
import type { RedactionCounts } from '../redaction/redactor.js';
import type { JournalKeys } from '../store/journal-records.js';
import type { Caller } from './caller.js';
import { type Progress, ReadContext } from './read-context.js';
import type { ToolSpec } from './tool-spec.js';

export type Decision = { action: 'approve' } | { action: 'reject'; reason: string };

export interface CallOptions {
  signal?: AbortSignal;
  onProgress?: (progress: Progress) => void;
  /** Asks the person at the client to decide, where the transport can be trusted to. Undefined is no decision. */
  requestDecision?: (question: string) => Promise<Decision | undefined>;
}

/** One call of one tool: its caller, its spec and its read context. */
export class ToolCall extends ReadContext {
  /** The journal keys of a write, as far as they are known, for the record of a refusal. */
  subject: Partial<Pick<JournalKeys, 'tool' | 'plan_id' | 'target' | 'subjects'>> = {};
  readonly redaction: RedactionCounts & { truncatedLists: number } = {
    forbiddenKeys: 0,
    scrubbedStrings: 0,
    truncatedLists: 0,
  };

  constructor(
    public tool: ToolSpec,
    readonly caller: Caller,
    private readonly options: CallOptions = {},
  ) {
    super(options.onProgress);
  }

  static getFromContext(context: ExecutionContext): ToolCall {
    return context.getArgByIndex<ToolCall>(1);
  }

  async requestDecision(question: string): Promise<Decision | undefined> {
    return this.options.requestDecision?.(question);
  }

  createDelegatedCall(tool: ToolSpec): ToolCall {
    return new ToolCall(tool, this.caller, this.options);
  }

  /** Takes over the delegated call's tool, subject and warnings, for logging and journalling. */
  mergeDelegatedCall({ tool, subject, warnings, degraded }: ToolCall): void {
    Object.assign(this, { tool, subject });
    this.warnings.push(...warnings);
    this.degraded.push(...degraded);
  }
}
