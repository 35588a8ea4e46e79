import { expectApprovalRequired } from '../support/approval-assertions.js';
import { connectHq } from '../support/hq.js';
import { generateUniqueName, generatePhone } from '../support/scenario/scenario.js';
import { SHM_VERSIONS, useSystems } from '../support/systems.js';
import { applyWrite, RW, UNATTENDED, undoWrite } from '../support/writes.js';

describe.each(SHM_VERSIONS)('edits (sandbox: SHM %s)', (shmVersion) => {
  const systems = useSystems({ shmVersion, clients: 0 });
  const connectUnattended = () => connectHq({ ...systems.env, ...UNATTENDED });
  const readRow = async (path: string, query: Record<string, string | number>) =>
    (await systems.scenario.requestShmRows('GET', path, { query }))[0];

  test('a template is replaced, emptied and restored, and keeps its settings', async () => {
    const [hq, id] = [await connectUnattended(), generateUniqueName()];
    await systems.scenario.requestShm('PUT', '/admin/template', {
      body: { id, data: 'Old\n', settings: { method: 'get' } },
    });
    const readRawRow = () => readRow('/admin/template', { id });
    const before = await readRawRow();
    const body = '<html>\r\n Привет 📱 {{ user.id }}\n\n';

    const replaced = await applyWrite(hq, 'template_edit', { id, body });
    expect(await readRawRow()).toEqual({ ...before, data: body });
    await undoWrite(hq, await applyWrite(hq, 'template_edit', { id, body: '', allow_empty: true }));
    expect(await readRawRow()).toEqual({ ...before, data: body });
    await applyWrite(hq, 'template_edit', { id, restore_from: replaced.backup });
    expect(await readRawRow()).toEqual(before);
  });

  test("a client's flags are set and restored", async () => {
    const [hq, { userId: user_id }] = await Promise.all([
      connectUnattended(),
      systems.scenario.createClient({ telegramName: 'someone' }),
    ]);
    const readRawRow = () => readRow('/admin/user', { user_id });
    const before = await readRawRow();
    const hasAccounts =
      (await systems.scenario.requestShm('GET', '/admin/user/accounts', { query: { user_id } })).status ===
      200;
    const fields = {
      block: 1,
      full_name: 'Анна 📱',
      comment: '100%',
      ...(hasAccounts ? {} : { phone: generatePhone() }),
    };

    const done = await applyWrite(hq, 'user_flags', { user_id, fields });
    expect(await readRawRow()).toEqual({ ...before, ...fields });
    await undoWrite(hq, done);
    expect(await readRawRow()).toEqual(before);
  });

  test('a group and a server are created, edited and deleted', async () => {
    const [hq, name] = [await connectUnattended(), generateUniqueName()];
    const editServer = (action: string, args: object) => applyWrite(hq, 'server_edit', { action, ...args });

    const { group_id } = (await editServer('create_group', { fields: { name, transport: 'http' } })).result;
    const group = await readRow('/admin/server/group', { group_id });
    const retyped = await editServer('update_group', { group_id, fields: { type: 'evenly' } });
    expect(await readRow('/admin/server/group', { group_id })).toEqual({ ...group, type: 'evenly' });
    await undoWrite(hq, retyped);
    expect(await readRow('/admin/server/group', { group_id })).toEqual(group);

    const fields = { name, transport: 'http', server_gid: group_id, host: 'https://example.com/EXAMPLE' };
    const settings = { max_services: '10', timeout: 5, headers: { 'X-Пропуск': 'EXAMPLE' } };
    const { server_id } = (await editServer('create_server', { fields, settings })).result;
    const server = await readRow('/admin/server', { server_id });
    expect(server).toMatchObject({ ...fields, settings });
    const changes = { enabled: 0, weight: 0, ip: '192.0.2.1', host: 'https://example.org' };
    const edited = await editServer('update_server', {
      server_id,
      fields: changes,
      settings: { timeout: null, method: 'put' },
    });
    expect(await readRow('/admin/server', { server_id })).toEqual({
      ...server,
      ...changes,
      settings: { ...settings, timeout: undefined, method: 'put' },
    });
    await undoWrite(hq, edited);
    expect(await readRow('/admin/server', { server_id })).toEqual(server);
    await editServer('delete_server', { server_id });

    const bare = await editServer('create_server', { fields });
    const bareId = { server_id: bare.result.server_id };
    await undoWrite(hq, await editServer('update_server', { ...bareId, settings }));
    expect((await readRow('/admin/server', bareId)).settings ?? {}).toEqual({});
    await undoWrite(hq, bare);
    await editServer('delete_group', { group_id });
    await undoWrite(hq, await editServer('create_group', { fields: { name } }));
    expect([
      await readRow('/admin/server', { server_id }),
      await readRow('/admin/server/group', { group_id }),
    ]).toEqual([undefined, undefined]);
  }, 60_000);

  test('routing, credential and code changes need approval, and renaming does not', async () => {
    const [hq, name] = [await connectHq({ ...systems.env, ...RW }), generateUniqueName()];
    const createGroup = async (): Promise<number> =>
      (
        await applyWrite(hq, 'server_edit', {
          action: 'create_group',
          fields: { name: generateUniqueName() },
        })
      ).result.group_id;
    const [group_id, emptyGroupId] = [await createGroup(), await createGroup()];
    await applyWrite(hq, 'server_edit', { action: 'update_group', group_id, fields: { transport: 'http' } });
    const fields = { name, transport: 'http', server_gid: group_id, host: 'http://127.0.0.1:9' };
    const [{ server_id }] = await systems.scenario.requestShmRows('PUT', '/admin/server', {
      body: { ...fields, enabled: 0, settings: { max_services: 10 } },
    });
    await systems.scenario.requestShm('PUT', '/admin/template', { body: { id: name, data: 'Old' } });
    const before = await readRow('/admin/server', { server_id });

    const update = { action: 'update_server', server_id };
    const cases: [object, RegExp][] = [
      [{ action: 'create_server', fields: { ...fields, enabled: 0 } }, /start receiving tasks/],
      [{ ...update, fields: { enabled: 1 } }, /start receiving tasks/],
      [{ ...update, fields: { server_gid: emptyGroupId } }, /stops receiving/],
      [{ ...update, fields: { host: 'http://127.0.0.2:9' } }, /where the server's tasks go/],
      [{ ...update, fields: { ip: '127.0.0.2' } }, /server's ip/],
      [{ ...update, fields: { weight: 7 } }, /weight/],
      [{ ...update, fields: { transport: 'ssh' } }, /transport/],
      [{ ...update, settings: { headers: { Authorization: 'EXAMPLE' } } }, /credentials/],
      [{ ...update, settings: { template_id: name } }, /selects the code/],
      [{ ...update, settings: { cmd: 'true' } }, /selects the code/],
      [{ ...update, settings: { max_services: 1 } }, /lowers settings.max_services/],
      [{ ...update, settings: { max_services: 'unlimited' } }, /lowers settings.max_services/],
      [{ action: 'delete_server', server_id }, /deletes a server/],
      [{ action: 'update_group', group_id, fields: { transport: 'local' } }, /transport/],
      [{ action: 'update_group', group_id, fields: { type: 'evenly' } }, /which of the group's servers/],
      [{ action: 'delete_group', group_id: emptyGroupId }, /deletes a group/],
    ];
    for (const [args, reason] of cases) await expectApprovalRequired(hq, 'server_edit', args, reason);
    await expectApprovalRequired(hq, 'template_edit', { id: name, body: 'New' }, /can run code/);
    expect(await readRow('/admin/server', { server_id })).toEqual(before);

    await applyWrite(hq, 'server_edit', {
      ...update,
      fields: { ...fields, name: `${name}-2` },
      settings: { max_services: 20 },
    });
    expect(await readRow('/admin/server', { server_id })).toEqual({
      ...before,
      name: `${name}-2`,
      settings: { max_services: 20 },
    });

    await systems.scenario.requestShm('DELETE', '/admin/server', { query: { server_id } });
    for (const id of [group_id, emptyGroupId])
      await systems.scenario.requestShm('DELETE', '/admin/server/group', { query: { group_id: id } });
  }, 60_000);
});
