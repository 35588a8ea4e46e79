import type { INestApplicationContext } from '@nestjs/common';
import { DatabaseProbe } from '../../read-model/database-probe.js';
import { Settings } from '../../settings/settings.js';
import type { Backend } from '../../settings/variables.js';
import { TARGETS } from '../../sql/domain/targets.js';
import { ToolError } from '../../toolkit/index.js';
import { UpstreamError } from '../../upstream/upstream-error.js';
import type { Check } from './check.js';
import { SYSTEMS } from './connection-failure.js';

export const DATABASES = { shm: TARGETS.mysql, remna: TARGETS.postgres };

export function listSystemsWithDatabase(backends: readonly Backend[]): (keyof typeof DATABASES)[] {
  return backends.filter((backend) => backend !== 'hetzner');
}

/** Reports where the read model gets each of `backends` from. Without a role it works, so that is no warning. */
export function checkReadModel(app: INestApplicationContext, backends: readonly Backend[]): Promise<Check[]> {
  return Promise.all(listSystemsWithDatabase(backends).map((system) => checkSource(app, system)));
}

async function checkSource(app: INestApplicationContext, system: keyof typeof DATABASES): Promise<Check> {
  const { urlVariable, grants } = DATABASES[system];
  const name = 'Read model';
  const subject = `${SYSTEMS[system].name} is loaded`;
  const facts = { system, source: 'api' };
  if (!app.get(Settings).values[urlVariable]) {
    const summary = `${subject} through its API. With many clients, the role of ${grants} in ${urlVariable} is much faster; see docs/read-model.md.`;
    return { name, status: 'ok', summary, facts };
  }
  try {
    return (await app.get(DatabaseProbe).probeDatabase(system))
      ? {
          name,
          status: 'ok',
          summary: `${subject} from its database.`,
          facts: { system, source: 'database' },
        }
      : {
          name,
          status: 'unchecked',
          summary: `${SYSTEMS[system].name} has no row to compare with its database.`,
          facts,
        };
  } catch (error) {
    if (!(error instanceof ToolError || error instanceof UpstreamError)) throw error;
    const remedy =
      error instanceof UpstreamError
        ? error.remedy
        : error.code === 'invalid_input'
          ? undefined
          : error.extras.remedy;
    const summary = `${subject} through its API, because ${urlVariable} failed: ${error.message}.`;
    return {
      name,
      status: 'warning',
      summary,
      remedy: remedy ?? `Apply the grants of ${grants} again.`,
      facts,
    };
  }
}
