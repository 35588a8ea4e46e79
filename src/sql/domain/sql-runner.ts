import { Injectable } from '@nestjs/common';
import { attemptAsync } from 'es-toolkit';
import PQueue from 'p-queue';
import { Settings } from '../../settings/settings.js';
import type { SqlUrl } from '../../settings/sql-url.js';
import { ToolError } from '../../toolkit/index.js';
import { CallScope } from '../../upstream/call-scope.js';
import { ByteLimitError, MeteredSocket } from '../api/metered-socket.js';
import type { RowCollector } from '../api/row-collector.js';
import type { SqlDriver, SqlSession } from '../api/sql-session.js';
import { checkRole } from './role-check.js';
import {
  createNotConfiguredError,
  createStageError,
  createTimeoutError,
  createUnreachableError,
  type Stage,
} from './sql-errors.js';
import type { Target } from './targets.js';

const MAX_BYTES_RECEIVED = 8_000_000;
const KILL_TIMEOUT_MS = 2000;
/** The client's timeout must expire first: at the server's, some MySQL functions return early without an error. */
const SERVER_GRACE_MS = 1000;

interface Query {
  target: Target;
  url: SqlUrl;
  driver: SqlDriver;
  sql: string;
  rows: RowCollector;
}

/** Runs one statement on a dedicated connection after checking the role, and kills it if it does not finish. */
@Injectable()
export class SqlRunner {
  private readonly queue: PQueue;

  constructor(private readonly settings: Settings) {
    this.queue = new PQueue({ concurrency: settings.values.HQ_MCP_UPSTREAM_CONCURRENCY });
  }

  async runQuery(target: Target, sql: string, rows: RowCollector): Promise<void> {
    const url = this.settings.values[target.urlVariable];
    if (!url) throw createNotConfiguredError(target, this.settings.values);
    const scope = CallScope.getCurrent();
    const driver = await target.loadDriver();
    await this.queue.add(() => this.executeQuery({ target, url, driver, sql, rows }, scope));
  }

  private async executeQuery(query: Query, scope: CallScope): Promise<void> {
    const { target, url, driver, sql, rows } = query;
    const timeoutMs = Math.ceil(Math.min(scope.remainingMs, this.settings.values.HQ_MCP_UPSTREAM_TIMEOUT_MS));
    const deadline = AbortSignal.timeout(timeoutMs);
    const signal = AbortSignal.any(scope.signal ? [deadline, scope.signal] : [deadline]);
    const socket = new MeteredSocket(url.address, MAX_BYTES_RECEIVED, signal);
    let stage: Stage = 'login';
    let activeSession: SqlSession | undefined;
    try {
      const session = await socket.runUntilClosed(driver.openSession(socket, url));
      stage = 'role check';
      activeSession = session;
      await socket.runUntilClosed(session.beginTransaction(timeoutMs + SERVER_GRACE_MS));
      checkRole(await socket.runUntilClosed(session.readPrivileges()), target);
      stage = 'statement';
      await socket.runUntilClosed(Promise.race([session.runStatement(sql, rows), rows.limitReached]));
      if (rows.stoppedBy) return;
      activeSession = undefined;
      await attemptAsync(() => socket.runUntilClosed(session.closeSession()));
    } catch (error) {
      if (error instanceof ByteLimitError && stage === 'statement') return rows.stopCollecting('bytes');
      if (error instanceof ToolError) throw error;
      if (scope.signal?.aborted)
        throw new ToolError('handler_failed', `The query on ${target.title} was cancelled`);
      const serverError = driver.parseServerError(error);
      if (stage === 'login' && !serverError)
        throw createUnreachableError(target, this.settings.values, error);
      throw deadline.aborted
        ? createTimeoutError(target, timeoutMs)
        : createStageError(stage, target, serverError);
    } finally {
      socket.destroy();
      if (activeSession) await this.killSession(query, activeSession.id);
    }
  }

  /** Neither server notices a closed socket while it runs a statement. If this fails, the server's timeout still applies. */
  private async killSession({ url, driver }: Query, id: number): Promise<void> {
    const socket = new MeteredSocket(url.address, MAX_BYTES_RECEIVED, AbortSignal.timeout(KILL_TIMEOUT_MS));
    await attemptAsync(async () => {
      const session = await socket.runUntilClosed(driver.openSession(socket, url));
      await socket.runUntilClosed(session.killSession(id).finally(() => session.closeSession()));
    });
    socket.destroy();
  }
}
