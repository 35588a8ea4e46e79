import { once } from 'node:events';
import { type AddressInfo, createServer, type Socket } from 'node:net';
import { text } from 'node:stream/consumers';
import type { SMTPServer } from 'smtp-server';
import type { SmtpState } from './smtp-state.js';

export interface SmtpListener {
  /** With the credentials. */
  url: string;
  close(): Promise<void>;
}

/** Listens at once, and loads the SMTP server at the first connection, since most sandboxes get none. */
export async function serveSmtp(state: SmtpState): Promise<SmtpListener> {
  const socketsByPort = new Map<number | undefined, Socket>();
  let smtpServer: Promise<SMTPServer> | undefined;
  const listener = createServer({ noDelay: true }, (socket) => {
    const port = socket.remotePort;
    socketsByPort.set(port, socket);
    socket.on('error', () => socket.destroy()).on('close', () => socketsByPort.delete(port));
    smtpServer ??= createSmtpServer(state, (remotePort) => socketsByPort.get(remotePort)?.destroy());
    void smtpServer.then(({ server }) => socket.destroyed || server.emit('connection', socket));
  });
  await once(listener.listen(0, '127.0.0.1'), 'listening');
  return {
    url: `smtp://${state.login}:${state.password}@127.0.0.1:${(listener.address() as AddressInfo).port}`,
    close: () =>
      new Promise((resolve) => {
        listener.close(() => resolve());
        for (const socket of socketsByPort.values()) socket.destroy();
      }),
  };
}

async function createSmtpServer(
  state: SmtpState,
  dropConnection: (remotePort: number) => void,
): Promise<SMTPServer> {
  const { default: smtp } = await import('smtp-server');
  const server = new smtp.SMTPServer({
    disabledCommands: ['STARTTLS'],
    allowInsecureAuth: true,
    disableReverseLookup: true,
    onAuth({ username, password }, _session, reply): void {
      if (username === state.login && password === state.password) reply(null, { user: username });
      else reply(toReplyError('535 5.7.8 Authentication failed'));
    },
    onRcptTo({ address }, _session, reply): void {
      const refusal = state.recipientReplies.get(address);
      reply(refusal === undefined ? null : toReplyError(refusal));
    },
    onData(stream, { envelope: { mailFrom, rcptTo }, remotePort }, reply): void {
      text(stream).then((content) => {
        const fault = state.faults.shift();
        if (fault && fault !== 'drop_response') return reply(toReplyError(fault));
        const recipients = rcptTo.map(({ address }) => address);
        state.mails.push({ from: mailFrom ? mailFrom.address : '', recipients, content });
        return fault ? dropConnection(remotePort) : reply();
      }, reply);
    },
  });
  // A client's reset concerns that connection alone.
  return server.on('error', () => {});
}

function toReplyError(reply: string): Error {
  return Object.assign(new Error(reply.slice(4)), { responseCode: Number(reply.slice(0, 3)) });
}
