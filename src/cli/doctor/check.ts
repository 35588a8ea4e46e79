import { log } from '@clack/prompts';
import type { INestApplicationContext } from '@nestjs/common';
import { Redactor } from '../../redaction/redactor.js';
import type { Settings } from '../../settings/settings.js';
import { CallScope } from '../../upstream/call-scope.js';
import { createApplicationContext } from '../application-context.js';

export type ConnectionFailure = 'no_answer' | 'credentials_rejected' | 'inconclusive';

export interface Check {
  name: string;
  status: 'ok' | 'warning' | 'problem' | 'unchecked';
  summary: string;
  /** Set whenever `status` is `warning` or `problem`. */
  remedy?: string;
  /** Set when the check could not connect or authenticate. */
  failure?: ConnectionFailure;
  /** Machine-readable findings, for `--json`. */
  facts?: Record<string, string | string[] | null>;
}

export type CheckRunner = (app: INestApplicationContext) => Promise<Check[]>;

/** Runs `checkRunner` in a new application context, and redacts configured secrets from the summaries. */
export async function runChecks(settings: Settings, checkRunner: CheckRunner): Promise<Check[]> {
  const app = await createApplicationContext(settings);
  try {
    const timeoutMs = settings.values.HQ_MCP_CALL_TIMEOUT_MS;
    const checks = await CallScope.runInScope({ timeoutMs }, () => checkRunner(app));
    return checks.map((check) => ({ ...check, summary: app.get(Redactor).redactText(check.summary) }));
  } finally {
    await app.close();
  }
}

export function formatCheck({ name, summary, remedy }: Check): string {
  return `${name}: ${summary}${remedy ? `\n${remedy}` : ''}`;
}

export function logCheck(check: Check): void {
  const logMessage = { ok: log.success, warning: log.warn, problem: log.error, unchecked: log.info }[
    check.status
  ];
  logMessage(formatCheck(check));
}
