// Sends five minutes of made-up traffic through an empty gateway, and saves the overview as docs/console.png.
import { setTimeout as sleep } from 'node:timers/promises';
import { fileURLToPath } from 'node:url';

import { launch, signIn } from './chromium.js';
import { adminKey, invoke, newKey, withoutWaiting } from './gateway.js';
import { openShop } from './shop.js';

const browser = await launch();
const page = await browser.newPage({ viewport: { width: 1280, height: 1020 } });
await signIn(page, adminKey, 'overview?window=5m');

const seconds = 300;
const started = Date.now();
const elapsed = () => (Date.now() - started) / 1000;
const inIncident = () => elapsed() > 170 && elapsed() < 205;
const oneOf = (...choices) => choices[Math.floor(Math.random() * choices.length)];
const order = () => 48_000 + Math.floor(Math.random() * 900);

await openShop(async (path) => {
  if (path === '/policy') return [200, '{"decision":"allow"}'];
  await sleep((30 + 110 * Math.random() ** 3) * (inIncident() ? 2.2 : 1));
  return Math.random() < (inIncident() ? 0.14 : 0.01) ? [502, '{"error":"the warehouse did not answer"}'] : [200, '{"status":"shipped"}'];
});
const agents = await Promise.all(['support-bot', 'sales-agent', 'triage-agent'].map(async (caller) => (await newKey(caller, 'agent', ['*'])).key));
const search = () => ['search_catalog', { query: oneOf('rain jacket', 'trail shoes size 42', 'tent for two') }];
const status = () => ['order_status', { id: Math.random() < 0.03 ? 'the last one' : order() }];
const ticket = () => ['create_ticket', { title: oneOf('Parcel arrived damaged', 'Wrong size delivered'), order: order() }];
const refund = (amount, note) => invoke(agents[0], 'refund_order', { order: order(), amount, note }, withoutWaiting);

const calls = [];
while (elapsed() < seconds) {
  calls.push(invoke(oneOf(...agents), ...oneOf(search, search, status, status, status, ticket)()));
  await sleep(2000 * Math.random() / (7 + elapsed() / 70 + 2.5 * Math.sin(elapsed() / 28)));
}
await Promise.all(calls);
await refund(129.5, 'Parcel arrived damaged');
await invoke(agents[1], 'order_status', { id: 'the last one' });
await refund(42, 'Wrong size');
await invoke(agents[1], ...search());

await page.reload();
await page.getByRole('table').waitFor();
await page.screenshot({ path: fileURLToPath(new URL('../../docs/console.png', import.meta.url)) });
await browser.close();
