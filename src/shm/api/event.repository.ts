import { Injectable } from '@nestjs/common';
import { escapeRegExp } from 'es-toolkit';
import * as z from 'zod';
import { CachedValue } from '../../upstream/cached-value.js';
import type { Page, PageRequest } from '../../upstream/page.js';
import { ShmResource } from './shm-resource.js';
import type { RowOf } from './shm-table.js';
import { numeric, text, withJsonParsing, withNullFallback } from './shm-values.js';
import { ShmClient } from './shm.client.js';

const EVENT = new ShmResource('GET /admin/service/event', 'id', () => ({
  id: numeric,
  name: text,
  title: text.nullable(),
  server_gid: numeric.nullable(),
  kind: text.nullable(),
  // Other keys can hold a command with credentials.
  settings: withJsonParsing(
    z.object({ category: withNullFallback(text), template_id: withNullFallback(text) }).nullable(),
  ),
}));

const EVENTS = EVENT.selectColumns(['name', 'title', 'server_gid', 'kind', 'settings'], (row) =>
  row.extend({ settings: withNullFallback(row.shape.settings) }),
);
const EVENT_BINDINGS = EVENT.selectColumns(['name', 'settings']);
const EVENT_ROUTES = EVENT.selectColumns(['server_gid']);
/** With all of `settings`, credentials included, because a task carries its own copy of the event. */
const RUNNABLE_EVENTS = EVENT.selectColumns(['name', 'title', 'server_gid'], (row) =>
  row.extend({
    settings: withJsonParsing(
      z
        .looseObject({ category: text.nullish(), transport: text.nullish(), template_id: text.nullish() })
        .nullable(),
    ),
  }),
);

export type ShmEvent = RowOf<typeof EVENTS>;
export type EventRoute = RowOf<typeof EVENT_ROUTES>;
export type CreateEvent = RowOf<typeof RUNNABLE_EVENTS>;

@Injectable()
export class EventRepository {
  private readonly cachedBindings = new CachedValue(() => this.shm.listAllRows(EVENT_BINDINGS));

  constructor(private readonly shm: ShmClient) {}

  listEvents(pageRequest: PageRequest): Promise<Page<ShmEvent>> {
    return this.shm.listRows(EVENTS, pageRequest);
  }

  listRoutes(): Promise<EventRoute[]> {
    return this.shm.listAllRows(EVENT_ROUTES);
  }

  /** The upper-case names of the events that SHM runs for a service of `category`. */
  async listBoundEventNames(category: string | null): Promise<string[]> {
    const events = await this.shm.listAllRows(EVENT_BINDINGS);
    return events.filter((event) => matchesCategory(event, category)).map(({ name }) => name.toUpperCase());
  }

  /** Reads from a cache, so a plan must use `listBoundEventNames` instead. */
  async hasCreateEvent(category: string | null): Promise<boolean> {
    return (await this.cachedBindings.getValue()).some((event) => isCreateEvent(event, category));
  }

  listRunnableEvents(): Promise<CreateEvent[]> {
    return this.shm.listAllRows(RUNNABLE_EVENTS);
  }

  async listCreateEvents(category: string | null): Promise<CreateEvent[]> {
    return (await this.listRunnableEvents()).filter((event) => isCreateEvent(event, category));
  }
}

type EventBinding = Pick<CreateEvent, 'name'> & { settings: { category?: string | null } | null };

export function isCreateEvent(event: EventBinding, category: string | null): boolean {
  return event.name.toUpperCase() === 'CREATE' && matchesCategory(event, category);
}

/** `settings.category` is a LIKE pattern, in which `*` stands for `%`. */
function matchesCategory({ settings }: EventBinding, category: string | null): boolean {
  if (!settings?.category || category === null) return false;
  const pattern = escapeRegExp(settings.category.replaceAll('*', '%'))
    .replace(/%+/g, '.*')
    .replaceAll('_', '.');
  return new RegExp(`^${pattern}$`, 'i').test(category);
}
