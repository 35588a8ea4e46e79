import { parseIdentifier } from '../../src/shm/domain/identifiers/identifier.js';
import { parsePhone } from '../../src/shm/domain/identifiers/phone.js';

test.each([
  ['+7 (900) 555-01-42', '89005550142', true],
  ['+7 (900) 555-01-42', '79005550142', true],
  ['+7 (900) 555-01-42', '900 555 01 42', true],
  ['(+7) 900 555-01-42', '007 900 5550142', true],
  ['8 (900) 555-01-42', '79005550142', true],
  ['8 (900) 555-01-42', '9005550142', true],
  ['+380 50 123 45 67', '0501234567', true],
  ['380501234567', '050 123 45 67', true],
  ['+375 29 123-45-67', '8 029 123 45 67', true],
  ['+44 (0)7400 123456', '07400 123456', true],
  ['+7 901 555-01-42', '79005550142', false],
  ['+1 900 555 0142', '+7 900 555 0142', false],
  ['+1 900 555 0142', '89005550142', false],
  ['+7 991 234-56-78', '912345678', false],
])('the phone %s equals %s: %s', async (left, right, isEqual) => {
  expect([
    (await parsePhone(left))!.matchesNumber(right),
    (await parsePhone(right))!.matchesNumber(left),
  ]).toEqual([isEqual, isEqual]);
});

test.each([
  ['#123', { clientId: 123 }],
  ['client id: 123', { clientId: 123 }],
  ['ID: 123', { clientId: 123, number: 123 }],
  ['id #123', { clientId: 123, number: 123 }],
  ['Telegram ID: 123', { number: 123 }],
  ['tg://user?id=123', { number: 123 }],
  ['tg:123', { number: 123, logins: ['tg:123'] }],
  ['login: 123', { logins: ['123'], username: '123' }],
  ['phone: 123', {}],
  ['order: 123', { logins: ['order: 123'] }],
  ['sub: 123', { shortUuids: ['123'] }],
  ['Почта: <a@example.com>', { email: 'a@example.com', logins: ['a@example.com'] }],
  ['A <a@example.com>, B <b@example.com>', { logins: ['A <a@example.com>, B <b@example.com>'] }],
  ['t.me/name?start=1', { telegramName: 'name', logins: ['@name'] }],
  ['tg://resolve?domain=name&start=1', { telegramName: 'name', logins: ['@name'] }],
  ['t.me/+79005550142', { phone: '5550142', logins: ['+79005550142', '79005550142'] }],
  ['tg://resolve?phone=79005550142', { phone: '5550142', logins: ['+79005550142', '79005550142'] }],
  ['https://t.me/channel/123', {}],
  ['https://sub.example.com/vpn/ab1', { shortUuids: ['ab1'] }],
  ['link: sub.example.com/vpn/ab1/json', { shortUuids: ['ab1'] }],
  ['https://sub.example.com/ab1, https://sub.example.com/ab2', { shortUuids: ['ab1', 'ab2'] }],
])('%s is only %j', async (query, expected) => {
  const { text: _text, phone, ...identifier } = await parseIdentifier(query);
  expect({ ...identifier, phone: phone?.suffix }).toEqual({ logins: [], shortUuids: [], ...expected });
});
