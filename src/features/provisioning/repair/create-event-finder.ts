import { Injectable } from '@nestjs/common';
import { type CreateEvent, EventRepository } from '../../../shm/api/event.repository.js';
import { isUsable, ServerRepository } from '../../../shm/api/server.repository.js';
import { ToolError } from '../../../toolkit/index.js';
import { getEventTransport, isMessageEvent } from '../../identity/link/template-target-reader.js';

/** Finds the CREATE event that provisions a tariff's account, as opposed to those that send a message. */
@Injectable()
export class CreateEventFinder {
  constructor(
    private readonly events: EventRepository,
    private readonly servers: ServerRepository,
  ) {}

  async findProvisioningEvent(category: string | null, eventId: number | undefined): Promise<CreateEvent> {
    const [events, groups, servers] = await Promise.all([
      this.events.listCreateEvents(category),
      this.servers.listGroups(),
      this.servers.listAll(),
    ]);
    const candidates = events.filter((event) => !isMessageEvent(event, groups));
    if (candidates.length === 0)
      throw new ToolError(
        'precondition_failed',
        `Tariff category ${JSON.stringify(category)} has no CREATE event that provisions`,
      );

    const [event, secondEvent] = candidates.filter(({ id }) => id === (eventId ?? id));
    if (!event || secondEvent) {
      const ids = candidates.map(({ id }) => id).join(', ');
      throw new ToolError(
        'invalid_input',
        `event_id (${eventId ?? 'not given'}) must be the CREATE event that provisions the account, one of: ${ids}`,
        {
          remedy: 'catalog_read describes the events.',
        },
      );
    }
    if (
      event.server_gid &&
      // SHM's built-in LOCAL group has no server: the worker runs the event's template itself.
      !(getEventTransport(event, groups) === 'local' && event.settings?.template_id) &&
      !servers.some((server) => server.server_gid === event.server_gid && isUsable(server))
    )
      throw new ToolError(
        'precondition_failed',
        `server_gid=${event.server_gid} has no usable server to run event_id=${event.id}`,
        {
          remedy: 'server_inventory shows why, and server_edit can fix it.',
        },
      );
    return event;
  }
}
