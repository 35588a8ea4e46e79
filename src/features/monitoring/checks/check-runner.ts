import { Inject, Injectable, Logger } from '@nestjs/common';
import { Settings } from '../../../settings/settings.js';
import { StoreError } from '../../../store/store-errors.js';
import { CallScope } from '../../../upstream/call-scope.js';
import { hasFailureReason, REMEDIES } from '../../../upstream/upstream-error.js';
import type { Finding } from '../finding.js';
import { type Check, CheckContext, type CheckOptions } from './check.js';
import { CHECKS } from './check.providers.js';

export interface CheckResult {
  name: string;
  status: 'read' | 'failed' | 'not_configured';
  /** A failed check can have some, from the sources that it did read. */
  findings: Finding[];
  context: CheckContext;
}

/** The rest of the deadline is reserved for a result without the slowest source. */
const READ_TIME_FRACTION = 0.9;

/** Runs checks for `ops_digest` and for the monitor. */
@Injectable()
export class CheckRunner {
  private readonly logger = new Logger(CheckRunner.name);

  constructor(
    private readonly settings: Settings,
    @Inject(CHECKS) private readonly checks: Check[],
  ) {}

  /** Runs the checks of `cadence`, or all, in one scope, so that each source is read once. */
  runChecks(options: CheckOptions, cadence?: Check['cadence']): Promise<CheckResult[]> {
    const checks = this.checks.filter((check) => cadence === undefined || check.cadence === cadence);
    return CallScope.runWithTimeFraction(READ_TIME_FRACTION, () =>
      Promise.all(checks.map((check) => this.runCheck(check, new CheckContext(options)))),
    );
  }

  private async runCheck(check: Check, context: CheckContext): Promise<CheckResult> {
    const { name, backends, isConfigured = true } = check;
    if (!isConfigured || !backends.every((backend) => this.settings.hasBackend(backend)))
      return { name, status: 'not_configured', findings: [], context };
    const findings = await this.readFindings(check, context);
    const status = context.degraded.length > 0 ? 'failed' : 'read';
    return { name, status, findings: findings.filter(({ count }) => count > 0), context };
  }

  /** A failure of the store, or a defect in one check, must not hide what the other checks found. */
  private async readFindings(check: Check, context: CheckContext): Promise<Finding[]> {
    try {
      return (await context.readSource(check.name, check.listFindings(context))).value ?? [];
    } catch (error) {
      if (hasFailureReason(error, 'cancelled')) throw error;
      this.logger.error({ msg: 'check failed', check: check.name, error: String(error) });
      context.degraded.push({
        system: error instanceof StoreError ? 'store' : 'hq-mcp',
        reason: 'server_error',
        error: String(error),
        remedy: REMEDIES.server_error,
        withheld: check.name,
      });
      return [];
    }
  }
}
