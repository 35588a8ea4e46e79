import { Arg, argType, Tool, type ToolCall, type ToolHandler } from '../../toolkit/index.js';
import { SQL_RESULT, SqlQueryService, type SqlResult } from '../domain/sql-query.service.js';
import { type TargetName, TARGETS } from '../domain/targets.js';

class SqlQueryInput {
  @Arg(argType.oneOf(Object.keys(TARGETS)))
  target!: TargetName;

  @Arg(argType.text({ max: 20_000 }))
  sql!: string;

  @Arg(argType.limit(1000))
  limit: number = 100;
}

@Tool({
  name: 'sql_query',
  description:
    'Runs one read-only statement on SHM (mysql) or the panel (postgres); name columns, since only those in information_schema.columns are readable.',
  input: SqlQueryInput,
  output: SQL_RESULT,
  backends: [['shm', 'remna']],
  toolset: 'reports',
})
export class SqlQueryTool implements ToolHandler<SqlQueryInput> {
  constructor(private readonly queries: SqlQueryService) {}

  handleCall({ target, sql, limit }: SqlQueryInput, call: ToolCall): Promise<SqlResult> {
    return this.queries.queryDatabase(target, sql, limit, call);
  }
}
