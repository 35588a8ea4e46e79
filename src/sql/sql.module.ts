import { Module } from '@nestjs/common';
import { BulkReader } from './domain/bulk-reader.js';
import { SqlQueryService } from './domain/sql-query.service.js';
import { SqlRunner } from './domain/sql-runner.js';
import { SqlQueryTool } from './tools/sql-query.tool.js';

@Module({ providers: [BulkReader, SqlRunner, SqlQueryService, SqlQueryTool], exports: [BulkReader] })
export class SqlModule {}
