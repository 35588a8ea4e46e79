import { Injectable } from '@nestjs/common';
import { compact, memoize, uniq } from 'es-toolkit';
import { type CreateEvent, EventRepository, isCreateEvent } from '../../../shm/api/event.repository.js';
import { type ServerGroup, ServerRepository } from '../../../shm/api/server.repository.js';
import { TEMPLATE_ID, TemplateRepository } from '../../../shm/api/template.repository.js';
import { CachedValue } from '../../../upstream/cached-value.js';

/** What a category's CREATE events provision. `nothing` means that there are none, or that they only send messages. */
export type TemplateTarget = 'panel' | 'other_vpn' | 'other_panel' | 'unknown' | 'nothing';

const MESSAGE_TRANSPORTS = new Set(['telegram', 'mail']);
const PANEL_MARKERS = /remna|\/api\/users\b|InternalSquads|subscriptionUrl/i;
const OTHER_VPN_MARKERS = /wireguard|wg-quick|wg[-_]manager|amnezia|openvpn|\/access-keys\b/i;
/** Weaker evidence: a template that was ported to Remnawave often keeps its old name. */
const OTHER_PANEL_MARKERS = /marzban|marzneshin|x-ui\b|hiddify-?(?:panel|manager)/i;

export function getEventTransport({ settings, server_gid }: CreateEvent, groups: ServerGroup[]): string {
  return settings?.transport || (groups.find(({ group_id }) => group_id === server_gid)?.transport ?? '');
}

export function isMessageEvent(event: CreateEvent, groups: ServerGroup[]): boolean {
  return MESSAGE_TRANSPORTS.has(getEventTransport(event, groups));
}

/** Reads what a category's CREATE events run. Only administrators can write events, servers and templates. */
@Injectable()
export class TemplateTargetReader {
  private readonly routing = new CachedValue(async () => ({
    events: await this.events.listRunnableEvents(),
    groups: await this.servers.listGroups(),
    servers: await this.servers.listAll(),
  }));
  private readonly getBodyCache = memoize(
    (id: string) => new CachedValue(async () => (await this.templates.findById(id))?.data ?? ''),
  );

  constructor(
    private readonly events: EventRepository,
    private readonly servers: ServerRepository,
    private readonly templates: TemplateRepository,
  ) {}

  async readTarget(category: string | null): Promise<TemplateTarget> {
    const { events, groups, servers } = await this.routing.getValue();
    const targets = new Set<TemplateTarget>();
    for (const event of events) {
      if (!isCreateEvent(event, category) || isMessageEvent(event, groups)) continue;
      const eventServers = servers.filter(({ server_gid }) => server_gid === event.server_gid);
      const ownId = event.settings?.template_id;
      const templateIds = ownId
        ? [ownId]
        : compact(eventServers.map(({ settings }) => settings?.template_id));
      const texts = eventServers.map(({ host }) => host ?? '');
      for (const id of uniq(templateIds).filter((each) => TEMPLATE_ID.test(each)))
        texts.push(id, await this.getBodyCache(id).getValue());
      targets.add(classifyText(texts.join('\n')));
    }
    return (
      (['panel', 'other_vpn', 'other_panel', 'unknown'] as const).find((target) => targets.has(target)) ??
      'nothing'
    );
  }
}

function classifyText(text: string): TemplateTarget {
  if (PANEL_MARKERS.test(text)) return 'panel';
  if (OTHER_VPN_MARKERS.test(text)) return 'other_vpn';
  return OTHER_PANEL_MARKERS.test(text) ? 'other_panel' : 'unknown';
}
