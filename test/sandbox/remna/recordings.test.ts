import { omit, pick } from 'es-toolkit';
import type { PanelState, UserView } from '../../../src/sandbox/remna/panel-state.js';
import {
  createRecordingClock,
  loadRecordings,
  type Recording,
  diffShapes,
} from '../../support/recordings.js';
import { type HeaderOverrides, type ServedPanel, servePanel } from './served-panel.js';

const RECORDED_SQUADS = {
  main: 'a3eb096f-8a58-43b7-9f36-d43a93c1a143',
  premium: '08bf1cb2-d240-4553-af32-badd413a452a',
};

interface Body {
  message?: string;
  errorCode?: string;
  errors?: { code: string; path: string[] }[];
  response?: Partial<UserView> & {
    users?: UserView[];
    total?: number;
    nextCursor?: string;
    hasMore?: boolean;
  };
}

const readRecordings = loadRecordings('remna', 'users-read');
const recordedUsers = (readRecordings[0].response.body as Body).response?.users ?? [];

function withSimulatedSquads<Value>(value: Value, { squads }: PanelState): Value {
  const json = JSON.stringify(value)
    .replaceAll(RECORDED_SQUADS.main, squads.main.uuid)
    .replaceAll(RECORDED_SQUADS.premium, squads.premium.uuid);
  return JSON.parse(json) as Value;
}

function seedUser(state: PanelState, user: UserView): void {
  const activeInternalSquads = user.activeInternalSquads.map((squad) => squad.uuid);
  if (user.externalSquadUuid) state.fleet.externalSquadUuids.add(user.externalSquadUuid);
  state.addUser({ ...user, ...user.userTraffic, activeInternalSquads });
}

function seedRecordedUsers(state: PanelState): void {
  for (const user of withSimulatedSquads(recordedUsers, state)) seedUser(state, user);
}

/** Creates the users that were added between recorded exchanges, and advances the clock. */
function applyUnrecordedChanges(state: PanelState, { note, request, response }: Recording): void {
  if (note.startsWith('about 35 s later')) state.clock.advanceTime(35_000);
  const user = (response.body as Body | null)?.response as UserView | undefined;
  if (!user || state.users.findById(user.id)) return;
  if (request.method === 'GET') seedUser(state, user);
  else if (user.id > 1 && !state.users.findById(user.id - 1)) {
    state.deleteUser(state.addUser({ id: user.id - 1, username: 'gap', expireAt: 0 }).id);
  }
}

function buildHeaderOverrides(state: PanelState, { note }: Recording): HeaderOverrides {
  const scope = /^token with only ([\w:]+)/.exec(note)?.[1];
  if (scope) return { authorization: `Bearer ${state.addToken([scope])}` };
  if (note.endsWith('no token')) return { authorization: undefined };
  if (note === 'wrong token') return { authorization: 'Bearer EXAMPLE-wrong' };
  if (note === 'deleted token') {
    const token = state.addToken(['*']);
    state.tokens.revokeToken(token);
    return { authorization: `Bearer ${token}` };
  }
  if (note.startsWith('X-Forwarded-For and'))
    return { 'x-forwarded-for': undefined, 'x-forwarded-proto': undefined };
  if (note.startsWith('X-Forwarded-For')) return { 'x-forwarded-for': undefined };
  if (note.startsWith('X-Forwarded-Proto')) return { 'x-forwarded-proto': 'http' };
  return note === 'body without a JSON content type' ? { 'content-type': 'text/plain' } : {};
}

/** The values that must match in addition to the shape: errors, the selected users and their settings. */
function summarizeResponse({ status, contentType, body }: Recording['response']): object {
  const { message, errorCode, errors, response = {} } = (body ?? {}) as Body;
  const { users, expireAt } = response;
  const generated = ['shortUuid', 'subscriptionUrl', 'vlessUuid', 'trojanPassword', 'ssPassword'] as const;
  const times = ['createdAt', 'updatedAt', 'subRevokedAt', 'lastTrafficResetAt', 'expireAt'] as const;
  return {
    status,
    contentType,
    message,
    errorCode,
    errors: errors?.map((error) => pick(error, ['code', 'path'])),
    page: users && { ...response, users: users.map((user) => user.id) },
    user: expireAt && {
      ...omit(response, [...generated, ...times, 'userTraffic']),
      expiryDay: expireAt.slice(0, 10),
    },
  };
}

const SUITES = [
  { file: 'auth-errors', before: seedRecordedUsers },
  { file: 'users-read', before: seedRecordedUsers },
  { file: 'users-write', beforeExchange: applyUnrecordedChanges },
  { file: 'hwid', before: seedRecordedUsers },
  { file: 'fleet' },
  { file: 'system' },
];

describe.each(SUITES)('the panel simulator replays $file', ({ file, before, beforeExchange }) => {
  let panel: ServedPanel;

  beforeAll(async () => {
    panel = await servePanel({ clock: createRecordingClock('remna') });
    before?.(panel.state);
  });
  afterAll(() => panel.close());

  test.each(loadRecordings('remna', file).map((recording) => [recording.note, recording] as const))(
    '%s',
    async (_note, original) => {
      const recording = withSimulatedSquads(original, panel.state);
      beforeExchange?.(panel.state, recording);

      const actual = await panel.sendRequest(recording.request, buildHeaderOverrides(panel.state, recording));

      expect(summarizeResponse(actual)).toEqual(summarizeResponse(recording.response));
      expect(diffShapes(recording.response.body, actual.body)).toEqual([]);
    },
  );
});
