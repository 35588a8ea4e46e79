import { Readable } from 'node:stream';
import { promisify } from 'node:util';
import type { SmtpUrl } from '../settings/channel-values.js';
import { type FailureReason, UpstreamError } from '../upstream/upstream-error.js';

export interface Submission {
  envelope: { from: string; to: string };
  content: Buffer;
}

interface SmtpError extends Error {
  code?: string;
  command?: string;
  response?: string;
  responseCode?: number;
}

/**
 * Connects, signs in, and sends `submission` if there is one. nodemailer's transports are not used: they do not
 * tell whether the content left before a failure, and the pooled one resends after a closed connection.
 */
export async function runSmtpSession(
  server: SmtpUrl,
  signal: AbortSignal,
  submission?: Submission,
): Promise<void> {
  const { default: SMTPConnection } = await import('nodemailer/lib/smtp-connection');
  const { host, port, tlsMode, credentials } = server;
  const connection = new SMTPConnection({
    host,
    port,
    secure: tlsMode === 'implicit',
    requireTLS: tlsMode === 'starttls',
    ignoreTLS: tlsMode === 'off',
    tls: { rejectUnauthorized: true },
  });
  const failure = Promise.withResolvers<never>();
  const rejectOnAbort = (): void => failure.reject(signal.reason);
  connection.on('error', failure.reject);
  signal.addEventListener('abort', rejectOnAbort);

  let isContentSent = false;
  function* readContent(content: Buffer): Generator<Buffer> {
    isContentSent = true;
    yield content;
  }
  const runCommands = async (): Promise<void> => {
    signal.throwIfAborted();
    await promisify(connection.connect.bind(connection))();
    if (credentials)
      await promisify(connection.login.bind(connection))({
        user: credentials.login,
        pass: credentials.password,
      });
    if (submission)
      await promisify(connection.send.bind(connection))(
        submission.envelope,
        Readable.from(readContent(submission.content)),
      );
  };

  try {
    await Promise.race([runCommands(), failure.promise]);
    connection.quit();
  } catch (error) {
    connection.close();
    throw toUpstreamError(error as SmtpError, isContentSent);
  } finally {
    signal.removeEventListener('abort', rejectOnAbort);
  }
}

/** Keeps only the codes of a reply, since its text may quote the recipient or a link from the message. */
function toUpstreamError(error: SmtpError, isContentSent: boolean): UpstreamError {
  const { command = 'CONN', response, responseCode: status } = error;
  const enhancedCode = /^\d{3}[ -]#?(\d\.\d+\.\d+)/.exec(response ?? '')?.[1];
  // These two replies concern this mail alone. Any earlier failure is the channel's.
  const isRefused = (command === 'DATA' || command === 'RCPT TO') && status !== undefined && status >= 400;
  return new UpstreamError({
    system: 'SMTP',
    endpoint: command,
    reason: classifyFailure(error),
    detail: response ? ['reply', status ?? 'invalid', enhancedCode].filter(Boolean).join(' ') : error.message,
    status,
    code: enhancedCode ?? getSocketErrorCode(error),
    disposition: isRefused ? 'refused' : isContentSent ? 'lost' : 'not_sent',
  });
}

/** nodemailer replaces a socket error's code with its own, and keeps the message. */
function getSocketErrorCode({ code, message, response }: SmtpError): string | undefined {
  if (response) return code === 'ETLS' ? code : undefined;
  if (/certificate/i.test(message)) return 'CERT_UNTRUSTED';
  return /\bE(CONN[A-Z]+|NOTFOUND|AI_[A-Z]+)\b|\bSSL\b/.exec(message)?.[0] ?? code;
}

function classifyFailure({ name, code, responseCode = 0 }: SmtpError): FailureReason {
  if (name === 'TimeoutError' || name === 'AbortError' || code === 'ETIMEDOUT') return 'timeout';
  if (code === 'ETLS') return 'unreachable';
  if (responseCode >= 400 && responseCode < 500) return 'rate_limited';
  if (code === 'EAUTH' || responseCode === 530) return 'credentials_rejected';
  return responseCode >= 500 ? 'rejected' : 'unreachable';
}
