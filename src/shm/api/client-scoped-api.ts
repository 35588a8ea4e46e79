import { Injectable } from '@nestjs/common';
import type { Route } from '../../upstream/route.js';
import { createTimeSchema, type ShmTime } from './shm-time.js';
import { ShmClient } from './shm.client.js';

/** Calls routes that SHM runs on behalf of the client in `user_id`. */
@Injectable()
export class ClientScopedApi {
  constructor(private readonly shm: ShmClient) {}

  async callAsClient<Answer>(targetRoute: Route<Answer>, userId: number, query = {}): Promise<Answer> {
    if (!(userId > 0))
      throw this.shm.createError(
        targetRoute,
        'refused_locally',
        `user_id=${userId} would return the admin's own data`,
      );
    return this.shm.call(targetRoute, { query: { ...query, user_id: userId } });
  }

  /** The parser returns null for any value that is not an SHM date, such as an empty string. */
  createTimeParser(): (local: unknown) => string | null {
    const time: ShmTime = createTimeSchema(this.shm.zone);
    return (local) => time.safeParse(local).data ?? null;
  }
}
