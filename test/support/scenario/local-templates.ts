import { ensureWorkingSquad, NAME_PREFIX } from './panel-users.js';
import type { Scenario } from './scenario.js';
import { requireSuccess } from './systems-api.js';
import { generateUniqueName } from './unique.js';

const LOCAL_GROUP_ID = 1;

/** In the syntax of SHM's templates. */
const formatLiteral = (value: object) => JSON.stringify(value).replaceAll('":', '" => ');

export async function saveTemplate(scenario: Scenario, method: 'PUT' | 'POST', id: string, data: string) {
  requireSuccess(
    'SHM /admin/template',
    await scenario.requestShm(method, '/admin/template', { body: { id, data } }),
  );
}

/** A tariff whose CREATE event runs `template` in SHM's built-in LOCAL group. Its category is the template's id too. */
export async function createLocalTariff(
  scenario: Scenario,
  template: string,
  category = generateUniqueName(),
) {
  await saveTemplate(scenario, 'PUT', category, template);
  await scenario.requestShmRow('PUT', '/admin/service/event', {
    body: {
      title: category,
      name: 'CREATE',
      server_gid: LOCAL_GROUP_ID,
      settings: { category, template_id: category },
    },
  });
  return scenario.createTariff({ category, cost: 0 });
}

/** Creates the panel user, and then runs `storageCalls`, in which `reply` is the panel's response. */
export async function buildPanelTemplate(scenario: Scenario, storageCalls: string[]) {
  const user = {
    username: `${NAME_PREFIX}\${us.id}`,
    expireAt: new Date(Date.now() + 31 * 86_400_000).toISOString(),
    description: 'US_ID: ${user.id}',
    activeInternalSquads: [await ensureWorkingSquad(scenario)],
  };
  const options = `"headers", ${formatLiteral(scenario.getPanelHeaders())}, "content", ${formatLiteral(user)}`;
  return [
    `{{ reply = http.post("${scenario.getPanelUrl('users')}", ${options}) }}`,
    ...storageCalls.map((call) => `{{ saved = storage.save(${call}) }}`),
  ].join('\n');
}
