import { findLinks, isOperatorLink } from '../../../src/features/messaging/content/link-finder.js';
import { Settings } from '../../../src/settings/settings.js';

function listExternalLinks(text: string, env: object = { HQ_MCP_MESSAGE_DOMAINS: 'vpn.example,@vpn_bot' }) {
  const { values } = Settings.parseEnvironment({
    SHM_BASE_URL: 'https://bill.shared.example',
    SHM_ADMIN_AUTH: 'a:b',
    ...env,
  });
  return findLinks(text).filter((link) => !isOperatorLink(link, values));
}

test.each([
  'Pay 199.50 by 2030-01-31, т.е. за 3 дня. Version 2.1, see /start',
  'Open https://vpn.example/app.apk, or (https://My.VPN.example:8443).',
  'Write to help@vpn.example, @VPN_bot or https://t.me/vpn_bot?start=1.',
])('finds no external link in %j', (text) => expect(listExternalLinks(text)).toEqual([]));

test.each([
  ['Pay at evil.example today', 'evil.example'],
  ['Оплата:пример.рф', 'xn--e1afmkfd.xn--p1ai'],
  ['evil。example', 'evil.example'],
  ['vpn.example.evil.example', 'vpn.example.evil.example'],
  ['evilvpn.example', 'evilvpn.example'],
  ['https://vpn.example@evil.example', '<vpn.example@evil.example>'],
  ['https://evil.example\\.vpn.example', '<evil.example\\.vpn.example>'],
  ['https://vpn.example/go?to=evil.example', 'evil.example'],
  ['https://vpn.example/<evil.example', 'evil.example'],
  ['http://3325256706/', '198.51.100.2'],
  ['198.51.100.2/pay', '198.51.100.2'],
  ['Ask @vpn_support.', '@vpn_support'],
  ['Ask @vpn_support.1', '@vpn_support'],
  ['t.me/vpn_bot2', '@vpn_bot2'],
  ['t.me/vpn_bot/../other', 't.me'],
  ['t.me/+invite', 't.me'],
  ['tg://resolve?domain=other', 'tg://'],
  ['help@evil.example', 'evil.example'],
])('finds the external link in %j', (text, link) => expect(listExternalLinks(text)).toContain(link));

test("without HQ_MCP_MESSAGE_DOMAINS, only a backend's exact host is the operator's", () => {
  expect(listExternalLinks('bill.shared.example shared.example x.bill.shared.example', {})).toEqual([
    'shared.example',
    'x.bill.shared.example',
  ]);
});
