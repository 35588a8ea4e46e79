import type { Variables } from '../../settings/variables.js';
import { ToolError } from '../../toolkit/index.js';
import type { ServerError } from '../api/sql-session.js';
import type { Target } from './targets.js';

/** The step at which a call failed. */
export type Stage = 'login' | 'role check' | 'statement';

const EXCERPT_LENGTH = 300;
const SYNTAX_OR_ACCESS = '42';

/** By SQLSTATE class. The server's own text for these can quote a customer's data. */
const STATEMENT_ERRORS: Record<string, string> = {
  '0A': 'it uses a feature that is not supported here',
  '21': 'a subquery returned too many rows or columns',
  '22': 'a value could not be converted or computed',
  '23': 'a column name is ambiguous',
  '25': 'the transaction is read-only',
};

function getLocalPort(target: Target, values: Variables): string | number {
  return values[target.urlVariable]?.address.port ?? values[target.portVariable] ?? target.tunnel.localPort;
}

function formatSshCommand(target: Target, values: Variables): string {
  const host = URL.parse(values[target.apiVariable] ?? '')?.hostname ?? '<host>';
  const forward = `${getLocalPort(target, values)}:127.0.0.1:${target.tunnel.remotePort}`;
  return values.HQ_MCP_TUNNEL_SSH ?? `ssh -N -L ${forward} ${host}`;
}

export function createNotConfiguredError(target: Target, values: Variables): ToolError {
  const { scheme, database } = target.tunnel;
  const address = `${values.HQ_MCP_TUNNEL_HOST}:${getLocalPort(target, values)}/${database}`;
  return new ToolError('handler_failed', `${target.title} is not configured`, {
    remedy:
      `Create the role of ${target.grants}, set ${target.urlVariable} to its ${scheme}:// URL at ${address} ` +
      `(see docs/sql.md), and open the tunnel: ${formatSshCommand(target, values)}`,
  });
}

export function createUnreachableError(target: Target, values: Variables, error: unknown): ToolError {
  const code = error instanceof Error && 'code' in error ? ` (${String(error.code)})` : '';
  const host = values[target.urlVariable]?.address.host;
  return new ToolError('handler_failed', `${target.title} cannot be reached at ${host}${code}`, {
    remedy: `If it is behind a tunnel, open it: ${formatSshCommand(target, values)}`,
  });
}

export function createTimeoutError({ title }: Target, timeoutMs: number): ToolError {
  return new ToolError(
    'handler_failed',
    `${title} did not finish in ${timeoutMs} ms, so the query was stopped`,
    {
      remedy: 'Narrow the query, or raise HQ_MCP_UPSTREAM_TIMEOUT_MS and HQ_MCP_CALL_TIMEOUT_MS.',
    },
  );
}

export function createStageError(stage: Stage, target: Target, error: ServerError | undefined): ToolError {
  const code = error?.code ?? 'no valid response';
  if (stage === 'login') {
    return new ToolError('handler_failed', `${target.title} refused the login (${code})`, {
      remedy: `Check the user, password and database in ${target.urlVariable}, and that the role has ${target.grants}.`,
    });
  }
  if (stage === 'role check') {
    return new ToolError(
      'handler_failed',
      `${target.title} role could not be checked (${code}), so nothing was run`,
      {
        remedy: 'The check needs MySQL 8 or PostgreSQL 14, or later.',
      },
    );
  }
  if (error?.sqlState.startsWith(SYNTAX_OR_ACCESS)) {
    return new ToolError(
      'invalid_input',
      `The statement was refused: ${error.message.slice(0, EXCERPT_LENGTH)}`,
      {
        remedy:
          'Send one statement, and name its columns; information_schema.columns lists those that can be read.',
      },
    );
  }
  const description = STATEMENT_ERRORS[error?.sqlState.slice(0, 2) ?? ''];
  return description
    ? new ToolError('invalid_input', `The statement failed: ${description} (${code})`)
    : new ToolError('handler_failed', `${target.title} did not complete the statement (${code})`);
}
