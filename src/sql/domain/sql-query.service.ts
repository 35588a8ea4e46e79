import { Injectable } from '@nestjs/common';
import * as z from 'zod';
import { markPageable, OutputBudget, type ReadContext, ToolError } from '../../toolkit/index.js';
import { MAX_VALUE_LENGTH, RowCollector } from '../api/row-collector.js';
import { SqlRunner } from './sql-runner.js';
import { checkStatement } from './statement-check.js';
import { type Target, type TargetName, TARGETS } from './targets.js';

export const SQL_RESULT = z.lazy(() =>
  z.object({
    target: z.enum(Object.keys(TARGETS) as TargetName[]),
    returned: z.number(),
    truncated: z.boolean(),
    columns: z.array(z.string()),
    rows: markPageable(z.array(z.record(z.string(), z.unknown()))),
  }),
);

export type SqlResult = z.infer<typeof SQL_RESULT>;

/** For this tool's own warnings. */
const WARNING_RESERVE_BYTES = 700;

@Injectable()
export class SqlQueryService {
  constructor(
    private readonly runner: SqlRunner,
    private readonly budget: OutputBudget,
  ) {}

  async queryDatabase(
    target: TargetName,
    sql: string,
    limit: number,
    context: ReadContext,
  ): Promise<SqlResult> {
    checkStatement(target, sql);
    const maxBytes = this.budget.maxResultBytes - WARNING_RESERVE_BYTES;
    const collector = new RowCollector(limit, maxBytes);
    await this.runner.runQuery(TARGETS[target], sql, collector);

    const { columnNames, rows, stoppedBy } = collector;
    // An empty list would read as "no such rows".
    if (stoppedBy && rows.length === 0) {
      throw new ToolError(
        'invalid_input',
        `The first row is too large for the ${maxBytes} bytes that MAX_OUTPUT_BYTES leaves for rows`,
        {
          remedy: 'Select fewer columns, or part of a long value with LEFT().',
        },
      );
    }
    addLimitWarnings(context, collector, TARGETS[target]);
    return { target, returned: rows.length, truncated: stoppedBy !== null, columns: columnNames, rows };
  }
}

function addLimitWarnings(context: ReadContext, collector: RowCollector, { storedZone }: Target): void {
  if (collector.stoppedBy) {
    context.addWarning(
      collector.stoppedBy === 'rows' ? 'row_limit' : 'byte_limit',
      'The statement has more rows than these. Aggregate, or continue with ORDER BY and OFFSET.',
    );
  }
  if (collector.hasTruncatedValues)
    context.addWarning('value_truncated', `Values are truncated at ${MAX_VALUE_LENGTH} characters.`);
  if (collector.hasZonelessTimes && collector.rows.length > 0) {
    context.addWarning('times_without_zone', `Times are as stored, without an offset: ${storedZone}.`);
  }
}
