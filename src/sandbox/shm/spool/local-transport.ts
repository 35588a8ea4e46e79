import type { ShmDatabase } from '../db/database.js';
import type { TaskRow } from '../db/rows.js';
import { getValueAtPath, type JsonObject, toNumber, toObject, toText } from '../json.js';
import type { TaskOutcome } from './http-exchange.js';
import type { Network } from './network.js';

const CALL = /\{\{\s*(\w+) = (http\.post|storage\.save)\((.*?)\)\s*\}\}/gs;
const TOKEN = /"(?:[^"\\]|\\.)*"|=>|[A-Za-z_][\w.]*/g;
const TIMEOUT_SECONDS = 10;

/**
 * Runs a template in the worker, without a server. It understands `{{ name = http.post(…) }}` and
 * `{{ name = storage.save(…) }}`, whose arguments are variables, lists, hashes and strings with `${variable}`.
 */
export class LocalTransport {
  constructor(
    private readonly db: ShmDatabase,
    private readonly network: Network,
  ) {}

  async sendTask(task: TaskRow): Promise<TaskOutcome> {
    const id = toText(toObject(task.event.settings)?.template_id ?? task.settings?.template_id);
    const template = this.db.templates.get(id);
    if (!template) return { status: 'STUCK', response: { error: `template with id \`${id}\` not found` } };
    const variables: JsonObject = {
      us: { id: toNumber(task.settings?.user_service_id) },
      user: { id: task.user_id },
    };
    for (const [, name = '', method, text = ''] of (template.data ?? '').matchAll(CALL)) {
      const [first, ...rest] = parseArguments(text, variables);
      if (method === 'http.post') variables[name] = await this.sendPost(toText(first), rest);
      else this.db.storage.saveEntry(task.user_id, toText(first), toObject(rest[0]) ?? toText(rest[0]));
    }
    return { status: 'SUCCESS', response: { result: '' } };
  }

  /** `options` alternates names and values. */
  private async sendPost(url: string, options: unknown[]): Promise<unknown> {
    const getOption = (name: string): unknown => options[options.indexOf(name) + 1];
    const { body } = await this.network.sendRequest({
      url,
      method: 'post',
      headers: toObject(getOption('headers')),
      content: JSON.stringify(getOption('content')),
      content_type: null,
      timeout: TIMEOUT_SECONDS,
      verify_hostname: 1,
    });
    return body;
  }
}

function parseArguments(text: string, variables: JsonObject): unknown[] {
  const getVariable = (path: string): unknown => getValueAtPath(variables, path.split('.'));
  const json = text.replace(TOKEN, (token) => {
    if (token === '=>') return ':';
    if (!token.startsWith('"')) return JSON.stringify(getVariable(token) ?? '');
    return token.replace(/\$\{([\w.]+)\}/g, (_match, path: string) => toText(getVariable(path)));
  });
  return JSON.parse(`[${json}]`) as unknown[];
}
