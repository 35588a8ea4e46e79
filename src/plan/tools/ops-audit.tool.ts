import { Journal, type JournalRecord } from '../../audit/journal.js';
import { formatDateTime } from '../../common/time.js';
import { Arg, argType, parseDateRange, Tool, type ToolCall, type ToolHandler } from '../../toolkit/index.js';
import { UnclosedAttempts } from '../apply/unclosed-attempts.js';
import { OPS_AUDIT_OUTPUT, type OpsAuditOutput } from './ops-audit.output.js';

const MAX_LISTED_SUBJECTS = 5;

class OpsAuditInput {
  @Arg(argType.text(), { optional: true })
  tool?: string;

  @Arg(argType.uuid, { optional: true })
  plan_id?: string;

  @Arg(argType.oneOf(['shm', 'remna', 'hetzner']), { optional: true })
  target_system?: string;

  @Arg(argType.text(), { optional: true, description: 'client, account, host...' })
  target_type?: string;

  @Arg(argType.text(), { optional: true, description: 'Any subject of a write' })
  target_id?: string;

  @Arg(argType.dateTime, { optional: true, description: 'UTC unless it has an offset' })
  since?: string;

  @Arg(argType.dateTime, { optional: true })
  until?: string;

  @Arg(argType.integer({ min: 1, max: 500 }))
  limit = 50;

  @Arg(argType.integer({ min: 0, max: 100_000 }))
  offset = 0;
}

@Tool({
  name: 'ops_audit',
  description:
    'Journal of plans, writes and refusals, newest first. Also lists unknown outcomes with their current state.',
  input: OpsAuditInput,
  output: OPS_AUDIT_OUTPUT,
  backends: [],
  toolset: 'plans',
  access: 'rw',
  riskLabel: 'none',
})
export class OpsAuditTool implements ToolHandler<OpsAuditInput> {
  constructor(
    private readonly journal: Journal,
    private readonly attempts: UnclosedAttempts,
  ) {}

  async handleCall(input: OpsAuditInput, call: ToolCall): Promise<OpsAuditOutput> {
    const { tool, plan_id, target_system, target_type, target_id, limit, offset } = input;
    const { from, to } = parseDateRange({ from: input.since, to: input.until }, 'utc');
    const [since, until] = [from, to].map((end) => end && formatDateTime(end));
    const [unclosed, { records, hasMore, scanned, unreadable }] = await Promise.all([
      this.attempts.listAttempts(),
      this.journal.searchRecords({
        tool,
        plan_id,
        target_system,
        target_type,
        target_id,
        since,
        until,
        limit,
        offset,
      }),
    ]);

    if (unclosed.length > 0) {
      call.addWarning(
        'unclosed_applying',
        'Some writes have no known outcome. Do not repeat them.',
        'A person settles each with: hq-mcp settle <plan_id>',
      );
    }
    if (unreadable > 0)
      call.addWarning(
        'journal_lines_unreadable',
        `${unreadable} lines could not be read, so records may be missing.`,
      );
    return {
      unclosed,
      counts: {
        returned: records.length,
        unclosed: unclosed.length,
        corrupt: unreadable,
        scannedRecords: scanned,
      },
      filter: {
        tool,
        plan_id,
        target:
          (target_system ?? target_type ?? target_id)
            ? { system: target_system, type: target_type, id: target_id }
            : undefined,
        since,
        until,
        limit,
      },
      offset,
      next_offset: hasMore ? offset + records.length : null,
      records: records.map(truncateSubjects),
    };
  }
}

function truncateSubjects(record: JournalRecord): OpsAuditOutput['records'][number] {
  const { subjects = [] } = record;
  if (subjects.length <= MAX_LISTED_SUBJECTS) return record;
  return { ...record, subjects: subjects.slice(0, MAX_LISTED_SUBJECTS), subject_count: subjects.length };
}
