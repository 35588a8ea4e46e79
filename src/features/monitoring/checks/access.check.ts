import { Injectable } from '@nestjs/common';
import { CHECK_SKIPPED } from '../../../remna/domain/connectivity/optional-check.js';
import {
  AccessMismatchFinder,
  type AccessMismatches,
} from '../../reconciliation/access/access-mismatch-finder.js';
import type { Finding } from '../finding.js';
import type { Check, CheckContext } from './check.js';

const UNSERVED = {
  kind: 'payers_without_access',
  severity: 'critical',
  resource: { id: 'billing:payers', name: 'Payers without access' },
  summary: 'Paid services have a missing, disabled or expired panel account.',
} as const;

const UNPAID = {
  kind: 'free_riders',
  severity: 'warning',
  resource: { id: 'billing:free_riders', name: 'Free riders' },
  summary: 'Stopped services have an active panel account.',
} as const;

@Injectable()
export class AccessCheck implements Check {
  readonly name = 'access';
  readonly backends = ['shm', 'remna'] as const;
  readonly cadence = 'heavy';

  constructor(private readonly mismatches: AccessMismatchFinder) {}

  async listFindings(context: CheckContext): Promise<Finding[]> {
    const { value } = await context.queryReadModel((fresh) =>
      this.mismatches.findMismatches({ fresh, isPolling: context.options.isScheduled }, context),
    );
    if (!value) {
      context.markUndetermined();
      context.addWarning(
        CHECK_SKIPPED,
        "Not checked: payers' access, since the accounts' names do not link them to their services.",
        'Run sync_audit, which names the setting to correct.',
      );
      return [];
    }
    return [toFinding(UNSERVED, value.unserved, context), toFinding(UNPAID, value.unpaid, context)];
  }
}

function toFinding(
  description: typeof UNSERVED | typeof UNPAID,
  { confirmed, uncheckedCount }: AccessMismatches,
  context: CheckContext,
): Finding {
  if (uncheckedCount > 0) context.markUndetermined(description.resource);
  const note =
    uncheckedCount > 0 ? ` The count includes ${uncheckedCount} candidates that were not read again.` : '';
  return {
    ...description,
    summary: description.summary + note,
    count: confirmed.length > 0 ? confirmed.length + uncheckedCount : 0,
    examples: confirmed,
    calls: [{ tool: 'sync_audit', arguments: {}, why: 'List them all, with their repairs' }],
  };
}
