import type { IncomingMessage, RequestListener, ServerResponse } from 'node:http';
import { text } from 'node:stream/consumers';
import { BOT_METHODS, type MethodParams } from './bot-methods.js';
import { createBadRequest, createRateLimitError, TelegramError } from './telegram-error.js';
import type { TelegramState } from './telegram-state.js';

/** The Bot API at `/bot<token>/<method>`, with parameters in the query or in a JSON body. */
export function createTelegramApp(state: TelegramState): RequestListener {
  return (request, response) => {
    handleRequest(state, request, response).catch((error: unknown) => {
      const { status, message, retryAfterSeconds } =
        error instanceof TelegramError ? error : createBadRequest("can't parse the request");
      const parameters = retryAfterSeconds && { retry_after: retryAfterSeconds };
      sendJson(response, status, { ok: false, error_code: status, description: message, parameters });
    });
  };
}

async function handleRequest(
  state: TelegramState,
  request: IncomingMessage,
  response: ServerResponse,
): Promise<void> {
  const { pathname, searchParams } = new URL(request.url ?? '/', 'http://localhost');
  const [, token, methodName = ''] = /^\/bot(\d+:[^/]+)\/(\w+)$/.exec(pathname) ?? [];
  const bot = state.bots.find((each) => each.token === token);
  if (token && !bot) throw new TelegramError(401, 'Unauthorized');
  bot?.requestedMethods.push(methodName);
  const runMethod = BOT_METHODS.get(methodName.toLowerCase());
  if (!bot || !runMethod) throw new TelegramError(404, 'Not Found');
  const params = {
    ...Object.fromEntries(searchParams),
    ...(JSON.parse((await text(request)) || '{}') as MethodParams),
  };

  const faultIndex = bot.faults.findIndex(
    ({ method, chatId }) =>
      method === methodName && (chatId === undefined || chatId === Number(params.chat_id)),
  );
  const [fault] = faultIndex === -1 ? [] : bot.faults.splice(faultIndex, 1);
  if (fault?.type === 'bad_gateway') throw new TelegramError(502, 'Bad Gateway');
  if (fault?.type === 'rate_limit') {
    bot.rateLimitedUntil = bot.clock.now() + fault.retryAfterSeconds * 1000;
    throw createRateLimitError(fault.retryAfterSeconds);
  }
  const result = await runMethod(bot, params);
  if (fault) response.destroy();
  else sendJson(response, 200, { ok: true, result });
}

function sendJson(response: ServerResponse, status: number, body: object): void {
  response.writeHead(status, { 'content-type': 'application/json' }).end(JSON.stringify(body));
}
