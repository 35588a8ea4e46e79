import type { LoggerService } from '@nestjs/common';
import { type Level, type Logger, pino } from 'pino';
import type { Settings } from '../settings/settings.js';
import { Redactor } from './redactor.js';

/** The contexts of Nest's start-up log, which has a line for each module and route. */
const START_UP_CONTEXTS = new Set([
  'NestFactory',
  'InstanceLoader',
  'RoutesResolver',
  'RouterExplorer',
  'NestApplication',
]);

/** JSON lines on stderr, since stdout belongs to the protocol. Give it a string, or fields with a `msg`. */
export class RedactingLogger implements LoggerService {
  private readonly output: Logger;
  private readonly redactor: Redactor;

  constructor(settings: Settings) {
    this.redactor = new Redactor(settings.secrets);
    this.output = pino(
      {
        level: settings.values.LOG_LEVEL,
        base: null,
        timestamp: pino.stdTimeFunctions.isoTime,
        formatters: { level: (level) => ({ level }) },
      },
      process.stderr,
    );
  }

  log(entry: unknown, ...details: unknown[]): void {
    this.writeEntry(START_UP_CONTEXTS.has(getLogContext(details)) ? 'trace' : 'info', entry, details);
  }

  debug(entry: unknown, ...details: unknown[]): void {
    this.writeEntry('debug', entry, details);
  }

  warn(entry: unknown, ...details: unknown[]): void {
    this.writeEntry('warn', entry, details);
  }

  error(entry: unknown, ...details: unknown[]): void {
    this.writeEntry('error', entry, details);
  }

  private writeEntry(level: Level, entry: unknown, details: unknown[]): void {
    if (!this.output.isLevelEnabled(level)) return;
    this.output[level](
      this.redactor.redactValue({ context: getLogContext(details) || undefined, ...toLogFields(entry) }),
    );
  }
}

function toLogFields(entry: unknown): object {
  if (entry instanceof Error) return { msg: entry.message, stack: entry.stack };
  return typeof entry === 'object' && entry !== null ? entry : { msg: String(entry) };
}

/** Contexts are class names, and the bundler puts an underscore before some of those. */
function getLogContext(details: unknown[]): string {
  const context = details.at(-1);
  return typeof context === 'string' ? context.replace(/^_/, '') : '';
}
