import type { QueryResult } from '../../../read-model/index.js';
import type { Backend } from '../../../settings/variables.js';
import { ReadContext } from '../../../toolkit/index.js';
import { CallScope } from '../../../upstream/call-scope.js';
import type { Finding, Resource } from '../finding.js';

/** Of the deadline. The other checks' findings must not wait long for a load, which goes on without the call. */
const LOAD_TIME_FRACTION = 0.3;

/** To add a check, implement this, list it in check.providers.ts, and add its evidence to `EXAMPLE`. */
export interface Check {
  readonly name: string;
  /** The check is skipped unless all of these are configured, and `isConfigured` is not false. */
  readonly backends: readonly Backend[];
  readonly isConfigured?: boolean;
  /** Which of the monitor's schedules runs it. `ops_digest` runs every check. */
  readonly cadence: 'light' | 'heavy' | 'digest_only';
  /** Throws when its data cannot be read. */
  listFindings(context: CheckContext): Promise<Finding[]>;
}

export interface CheckOptions {
  /** The run is the monitor's, which also records measurements. */
  isScheduled?: boolean;
  /** Refreshes the read model before querying it. */
  fresh?: boolean;
}

/** The read context of one run of one check. */
export class CheckContext extends ReadContext {
  /** When the read model's tables that the check queried were read. */
  asOf: string | undefined;
  isAllUndetermined = false;
  private readonly undeterminedIds = new Set<string>();

  constructor(readonly options: CheckOptions) {
    super();
  }

  /** Runs `query`, which passes `fresh` on to `ReadModel.runQuery`, and records its `as_of`. */
  async queryReadModel<T>(query: (fresh: boolean) => Promise<QueryResult<T>>): Promise<QueryResult<T>> {
    const { fresh = false, isScheduled } = this.options;
    const result = await CallScope.runWithTimeFraction(fresh || isScheduled ? 1 : LOAD_TIME_FRACTION, () =>
      query(fresh),
    );
    this.asOf = result.as_of;
    return result;
  }

  /** Declares that the absence of a finding proves nothing about `resource`, or without it about any resource. */
  markUndetermined(resource?: Resource): void {
    if (resource) this.undeterminedIds.add(resource.id);
    else this.isAllUndetermined = true;
  }

  isUndetermined({ id }: Resource): boolean {
    return this.isAllUndetermined || this.undeterminedIds.has(id);
  }
}
