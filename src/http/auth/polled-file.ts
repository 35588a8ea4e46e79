import { Logger } from '@nestjs/common';
import { attempt } from 'es-toolkit';

const POLL_INTERVAL_MS = 500;

/**
 * The parsed content of a file. It is polled, because a watcher on the file gets no event when Kubernetes
 * swaps a symlink above it. The constructor throws if the first version is invalid.
 */
export class PolledFile<T> {
  /** Outdated while `problem` is set, and must then authorise nothing. */
  lastValid: T;
  /** Why the version on disk is invalid or unreadable. */
  problem: string | undefined;
  private readonly logger = new Logger('Callers');
  private readonly timer: NodeJS.Timeout;
  private lastReadText: string;
  private lastParsedText: string;

  constructor(
    readonly variable: string,
    private readonly readContent: () => string,
    private readonly parseContent: (text: string) => T,
  ) {
    this.lastParsedText = this.lastReadText = readContent();
    this.lastValid = parseContent(this.lastReadText);
    this.timer = setInterval(() => this.pollFile(), POLL_INTERVAL_MS).unref();
  }

  stopPolling(): void {
    clearInterval(this.timer);
  }

  private pollFile(): void {
    const [readError, text] = attempt<string, Error>(this.readContent);
    const content = readError ? readError.message : text;
    // A partly written file may be valid and lack a restriction, so content must be equal in two consecutive polls.
    const isStable = content === this.lastReadText;
    this.lastReadText = content;
    if (!isStable || content === this.lastParsedText) return;

    this.lastParsedText = content;
    const [error] = readError
      ? [readError]
      : attempt<T, Error>(() => (this.lastValid = this.parseContent(content)));
    this.problem = error?.message;
    if (error)
      this.logger.error(
        `Rejecting every token of ${this.variable} until the file is valid. ${error.message}`,
      );
    else this.logger.log(`${this.variable} reloaded`);
  }
}
