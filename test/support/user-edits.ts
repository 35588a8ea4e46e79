import { omit } from 'es-toolkit';
import { type Scenario, generateUniqueName } from './scenario/scenario.js';

export const DAY_MS = 86_400_000;

export function addDays(days: number, from: string | number = Date.now()) {
  return new Date(new Date(from).getTime() + days * DAY_MS).toISOString();
}

/** Reads the panel's full user record without `updatedAt`. Returns undefined if the user does not exist. */
export async function readUserRecord(scenario: Scenario, { id }: { id: number }): Promise<any> {
  const { body } = await scenario.requestPanel('GET', `users/${id}`);
  return body.response && omit(body.response, ['updatedAt']);
}

export function readUserRecords(scenario: Scenario, users: { id: number }[]) {
  return Promise.all(users.map((user) => readUserRecord(scenario, user)));
}

/** Creates a user with no service and with every optional field set, so that an edit that clears one is detected. */
export async function createUserRecord(scenario: Scenario, fields: object = {}) {
  const user = await scenario.requestPanelData('POST', 'users', {
    username: `${generateUniqueName()}x`,
    expireAt: addDays(30),
    trafficLimitBytes: 5000,
    trafficLimitStrategy: 'MONTH',
    description: 'Kept',
    email: 'kept@example.com',
    tag: 'KEPT',
    ...fields,
  });
  return readUserRecord(scenario, user);
}

export function getUserIds(users: { id: number }[]) {
  return users.map(({ id }) => id);
}
