import type { ShmDatabase } from '../db/database.js';
import type { ServerRow, TaskRow } from '../db/rows.js';
import { toNumber, toObject, toText, type JsonObject } from '../json.js';
import { classifyOutcome, type OutgoingRequest, type TaskOutcome } from './http-exchange.js';
import type { Network } from './network.js';
import { renderTemplate } from './template.js';

const DEFAULT_TIMEOUT_SECONDS = 10;

export class HttpTransport {
  constructor(
    private readonly db: ShmDatabase,
    private readonly network: Network,
  ) {}

  async sendTask(task: TaskRow, server: ServerRow): Promise<TaskOutcome> {
    const eventSettings = toObject(task.event.settings);
    const templateId = toText(
      eventSettings?.template_id ?? task.settings?.template_id ?? server.settings?.template_id,
    );
    const template = this.db.templates.get(templateId);
    if (!template)
      return { status: 'STUCK', response: { error: `template with id \`${templateId}\` not found` } };

    const settings = { ...server.settings, ...template.settings, ...eventSettings };
    const variables = this.buildTemplateVariables(task, server);
    const request: OutgoingRequest = {
      url: renderTemplate(server.host ?? '', variables),
      method: toText(settings.method).toLowerCase() || 'post',
      headers: toObject(settings.headers),
      content: renderTemplate(template.data ?? '', variables),
      content_type: toText(settings.content_type) || null,
      timeout: toNumber(settings.timeout) || DEFAULT_TIMEOUT_SECONDS,
      verify_hostname: 1,
    };
    return classifyOutcome(request, await this.network.sendRequest(request));
  }

  private buildTemplateVariables(task: TaskRow, server: ServerRow): JsonObject {
    const service = this.db.services.getRow(toNumber(task.settings?.user_service_id));
    return {
      event_name: toText(task.event.name).toUpperCase(),
      us: { ...service, id: service?.user_service_id },
      user: { ...this.db.clients.getRow(task.user_id), id: task.user_id },
      config: Object.fromEntries(this.db.config),
      server,
    };
  }
}
