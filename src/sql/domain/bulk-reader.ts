import { Injectable } from '@nestjs/common';
import { attemptAsync } from 'es-toolkit';
import { Settings } from '../../settings/settings.js';
import { ToolError } from '../../toolkit/index.js';
import { CallScope } from '../../upstream/call-scope.js';
import { MeteredSocket } from '../api/metered-socket.js';
import { checkRole } from './role-check.js';
import {
  createNotConfiguredError,
  createStageError,
  createTimeoutError,
  createUnreachableError,
  type Stage,
} from './sql-errors.js';
import { type TargetName, TARGETS } from './targets.js';

export type SelectRows = (sql: string) => Promise<Record<string, unknown>[]>;

/** Runs the product's own paged statements under the role of `sql_query`, after the same check of that role. */
@Injectable()
export class BulkReader {
  constructor(private readonly settings: Settings) {}

  isConfigured(targetName: TargetName): boolean {
    return this.settings.values[TARGETS[targetName].urlVariable] !== undefined;
  }

  /** A failure of the database is a `ToolError`. Each statement has `HQ_MCP_UPSTREAM_TIMEOUT_MS`. */
  async runSession<T>(targetName: TargetName, work: (selectRows: SelectRows) => Promise<T>): Promise<T> {
    const { values } = this.settings;
    const target = TARGETS[targetName];
    const url = values[target.urlVariable];
    if (!url) throw createNotConfiguredError(target, values);
    const driver = await target.loadDriver();
    const timeoutMs = values.HQ_MCP_UPSTREAM_TIMEOUT_MS;
    const timeout = new AbortController();
    const { signal = timeout.signal } = CallScope.getCurrent();
    const socket = new MeteredSocket(url.address, Infinity, AbortSignal.any([timeout.signal, signal]));

    const runStage = async <Result>(stage: Stage, operation: Promise<Result>): Promise<Result> => {
      const timer = setTimeout(() => timeout.abort(), timeoutMs);
      try {
        return await socket.runUntilClosed(operation);
      } catch (error) {
        if (error instanceof ToolError) throw error;
        const serverError = driver.parseServerError(error);
        if (stage === 'login' && !serverError) throw createUnreachableError(target, values, error);
        throw timeout.signal.aborted
          ? createTimeoutError(target, timeoutMs)
          : createStageError(stage, target, serverError);
      } finally {
        clearTimeout(timer);
      }
    };
    try {
      const session = await runStage('login', driver.openSession(socket, url));
      await runStage('role check', session.beginTransaction(timeoutMs));
      checkRole(await runStage('role check', session.readPrivileges()), target);
      const result = await work((sql) => runStage('statement', session.selectRows(sql)));
      await attemptAsync(() => runStage('statement', session.closeSession()));
      return result;
    } finally {
      socket.destroy();
    }
  }
}
