// The console in Chromium. Any console error, uncaught exception, policy violation or request
// to another origin fails the test in which it happens. With SCREENSHOTS=DIR, each page is saved there.
import assert from 'node:assert/strict';
import { readFile } from 'node:fs/promises';
import { after, before, test } from 'node:test';

import axe from 'axe-core';

import { launch, signIn } from './chromium.js';
import { adminKey, invoke, newKey, read, register, send, url, withoutWaiting } from './gateway.js';
import { openShop } from './shop.js';

const big = '12345678901234567890123';
const markup = '<img src=x onerror="document.title=1"><script>document.title=1</script>';
const drawing = '<svg xmlns="http://www.w3.org/2000/svg" onload="document.title=1"/>';
const hostileResult = JSON.stringify({
  status: 'success',
  content: [
    { text: `${markup}\u202Egpj.exe ${'W'.repeat(300)}` },
    { json: { [markup]: 'BIG' } },
    { image: { format: 'image/svg+xml', source: { bytes: btoa(drawing) } } },
    { resource: { uri: 'javascript:document.title=1', name: markup } },
    { text: `${'line '.repeat(7000)}the end` },
  ],
}).replace('"BIG"', big);

/** The last body that each of the shop's paths was sent. */
const received = new Map();
let browser, page, shop, agentKey, approverKey;
let faults = [];

before(async () => {
  shop = await openShop((path, body) => {
    received.set(path, body);
    return [200, { '/policy': '{"decision":"allow"}', '/hostile': hostileResult }[path] ?? body];
  });
  agentKey = (await newKey('support-bot', 'agent', ['*'])).key;
  approverKey = (await newKey('finance', 'approver')).key;
  browser = await launch();
  page = await browser.newPage({ viewport: { width: 1280, height: 800 } });
  page.on('console', (message) => ['error', 'warning'].includes(message.type()) && faults.push(message.text()));
  page.on('pageerror', (error) => faults.push(error.stack));
  page.on('request', (request) => new URL(request.url()).origin === url || faults.push(`requested ${request.url()}`));
  await page.addInitScript(() => addEventListener('securitypolicyviolation', (event) => console.error(`violated ${event.effectiveDirective}`)));
});

after(() => browser?.close());

/** `provoked` matches the errors that the test causes on purpose. */
function scenario(name, run, provoked) {
  test(name, async () => {
    faults = [];
    await run();
    assert.deepEqual(faults.filter((fault) => !provoked?.test(fault)), []);
  });
}

/** Opens a page afresh, signing in again only for another key. */
async function open(route, key = adminKey) {
  if (await page.evaluate(() => sessionStorage.getItem('gateway-key')) !== key) {
    for (const signOut of await button('Sign out').all()) await signOut.click();
    return signIn(page, key, route);
  }
  await page.evaluate(async (target) => {
    for (const hash of ['#/nowhere', `#/${target}`].filter((each, i) => i > 0 || each !== location.hash)) {
      await new Promise((resolve) => {
        addEventListener('hashchange', resolve, { once: true });
        location.hash = hash;
      });
    }
  }, route);
}

const button = (name, within = page) => within.getByRole('button', { name, exact: true });
const sees = (text, within = page) => within.getByText(text).locator('visible=true').first().waitFor();
const rows = () => page.locator('tbody tr');
const hasRows = (count) => page.waitForFunction((wanted) => document.querySelectorAll('tbody tr').length === wanted, count);
const isFocused = (locator) => locator.evaluate((element) => element === document.activeElement);
const refund = (input, key = agentKey) => invoke(key, 'refund_order', input, withoutWaiting);
const approvalCard = (id) => page.locator('article', { has: page.locator(`a[href$="${id}"]`) });

scenario('a key signs in, lasts for the tab, and signs out', async () => {
  await page.goto(url);
  await page.getByLabel('Key').fill('wrong-ключ');
  await page.keyboard.press('Enter');
  await page.getByRole('alert').waitFor();
  await signIn(page, adminKey);
  await page.reload();
  await sees('No calls yet');
  assert.deepEqual(await page.evaluate(() => [localStorage.length, document.cookie]), [0, '']);
  await open('approvals');
  await sees('Nothing is waiting');
  await button('Sign out').click();
  assert.equal(await page.evaluate(() => sessionStorage.length), 0);
}, /status of 401/);

scenario('each role gets its own pages, until its key is revoked', async () => {
  const metrics = await newKey('dashboards', 'metrics');
  for (const [key, pages, content] of [
    [agentKey, ['Tools', 'Calls', 'API'], 'order_status'],
    [approverKey, ['Calls', 'Approvals', 'API'], 'Nothing is waiting'],
    [metrics.key, ['Overview', 'API'], 'Error rate'],
  ]) {
    await open('', key);
    await sees(content);
    assert.deepEqual(await page.locator('nav a').allTextContents(), pages);
  }
  await open('tools', metrics.key);
  await sees('the metrics role cannot open it');
  await send('DELETE', `/v1/keys/${metrics.id}`);
  await page.getByRole('link', { name: 'Overview' }).click();
  await button('Sign in').waitFor();
  await page.getByRole('alert').waitFor();
}, /status of 401/);

scenario('the overview counts calls, and its charts are read by keyboard', async () => {
  for (const id of [1, 2, 3, 'none']) await invoke(agentKey, 'order_status', { id });
  await open('overview?window=168h');
  await sees('1 call did not succeed');
  assert.deepEqual((await page.locator('.tile strong').allTextContents()).slice(0, 2), ['4', '25%']);
  const chart = page.getByRole('slider', { name: 'Errors' });
  await chart.focus();
  const latest = await chart.getAttribute('aria-valuetext');
  await page.keyboard.press('ArrowLeft');
  assert.equal(await chart.getAttribute('aria-valuenow'), '58');
  assert.match(latest + await chart.getAttribute('aria-valuetext'), /Share \d+.*%/);
});

scenario('the form and the JSON editor send exactly what was typed', async () => {
  await open('tools/create_ticket?tab=try', agentKey);
  await page.getByLabel('title').fill('Broken "zip"');
  await page.getByLabel('order').fill('12,5');
  await button('Run').click();
  await sees('order must be a number');
  await page.getByLabel('order').fill(big);
  await page.getByLabel('notify').selectOption('false');
  await page.getByLabel('tags').fill('["a"]');
  await page.getByLabel(/^email/).fill('a@shop.example');
  await page.getByText('Conversation and context').click();
  await page.getByLabel('Context', { exact: true }).fill('{"user":"Zoë 李"}');
  await button('Run').click();
  await sees('Success');
  await sees('"Zoë 李"');
  assert.equal(received.get('/tickets'), `{"title":"Broken \\"zip\\"","order":${big},"notify":false,"tags":["a"],"contact":{"email":"a@shop.example"},"priority":"normal"}`);

  await button('JSON').click();
  const raw = page.getByLabel('Input as JSON');
  assert.match(await raw.inputValue(), new RegExp(`"order": ${big},`));
  await raw.fill('{"title":"x","surprise":1}');
  await button('Form').click();
  await sees('The form cannot hold this input');
  await button('Run').click();
  await sees('Invalid input');
  await raw.fill(`{"title":"x","order":${big}1}`);
  await button('Form').click();
  assert.deepEqual([await page.getByLabel('order').inputValue(), await page.getByLabel('tags').inputValue()], [`${big}1`, '']);
});

scenario('versions are compared and rolled back, even after a deletion', async () => {
  await open('tools/order_status?tab=versions');
  await page.locator('ins').first().waitFor();
  assert.deepEqual(await page.locator('del').allTextContents(), ['-   "description": "Look up one order.",']);
  assert.match((await page.locator('ins').allTextContents()).join(), /delivery date.*"timeout": "5s"/);
  const restore = async (version) => {
    await page.getByRole('button', { name: `Version ${version} ` }).click();
    await button(`Roll back to version ${version}…`).click();
    await button('Roll back').click();
    await sees(`Version ${version} is restored`);
    return read('/v1/tools/order_status');
  };
  assert.equal((await restore(1)).description, 'Look up one order.');
  await send('DELETE', '/v1/tools/order_status');
  await open('tools/order_status');
  assert.equal((await restore(2)).timeout, '5s');
});

scenario('each provider’s view is the gateway’s own, with its warnings', async () => {
  await open('tools/create_ticket?tab=providers');
  const formats = (await read('/openapi.json')).components.schemas.ListFormat.enum;
  await page.getByLabel('Strict mode').check();
  let warned = 0;
  for (const format of formats) {
    await page.getByLabel('Format').selectOption(format);
    const strict = await page.getByLabel('Strict mode').isEnabled();
    const { tools, warnings } = await read(`/v1/tools?name=create_ticket&format=${format}&strict=${strict}`);
    assert.deepEqual(JSON.parse(await page.locator('pre').textContent()), tools);
    assert.deepEqual(await page.locator('.notice.warn').allTextContents(), warnings);
    warned += warnings.length;
  }
  assert.ok(warned > 0);
});

scenario('calls arrive live without taking the focus, and are filtered and paged', async () => {
  const search = (query) => invoke(agentKey, 'search_catalog', { query }, { 'Gateway-Conversation': 'c1' });
  await search('first');
  await open('calls');
  await page.getByLabel('Conversation').fill('c1');
  await hasRows(1);
  assert.match(page.url(), /conversation=c1/);
  const first = rows().filter({ hasText: 'first' }).getByRole('link');
  await first.focus();
  await Promise.all(Array.from({ length: 55 }, () => search('later')));
  await button('Show older calls').waitFor();
  assert.ok(await isFocused(first));
  await button('Show older calls').click();
  await hasRows(56);
  await page.getByLabel('Outcome').selectOption('timeout');
  await sees('No calls to show');
});

scenario('a call shows its repairs and its hooks', async () => {
  const id = await invoke(agentKey, 'create_ticket', { title: 'Late', order: '7' });
  await open(`calls/${id}`);
  for (const text of [...(await read(`/v1/calls/${id}`)).repairs, '"order": 7', '"order": "7"']) await sees(text);
  await page.getByRole('link', { name: 'check_policy' }).click();
  await page.getByRole('link', { name: id }).waitFor();
});

scenario('an approver sees exactly what will run, and keeps a half-typed reason', async () => {
  const id = await refund(String.raw`{"order":"${big}","amount":1.50,"note":"pay\u202Eme\u200B\udb40\udc41"}`);
  const other = await refund({ order: 2, amount: 2 });
  await open('approvals', approverKey);
  const card = approvalCard(id);
  assert.equal(await card.locator('pre').textContent(), `{\n  "order": ${big},\n  "amount": 1.50,\n  "note": "pay\\u202eme\\u200b\\udb40\\udc41"\n}`);
  await sees('invisible or direction-changing', card);

  const reason = card.getByLabel('Reason');
  await reason.fill('Checked with');
  const place = await button('Approve', card).boundingBox();
  await send('POST', `/v1/calls/${other}/deny`);
  const later = await refund({ order: 3, amount: 3 });
  await approvalCard(later).waitFor();
  await sees('Denied by admin', approvalCard(other));
  assert.deepEqual(await button('Approve', card).boundingBox(), place);
  await page.keyboard.type(' sales');
  for (const key of ['Enter', 'Tab', 'Tab', 'Enter']) await page.keyboard.press(key);
  await sees('Approved by finance', card);
  const { outcome, approval } = await read(`/v1/calls/${id}?wait=30s`);
  assert.deepEqual([outcome, approval.note], ['success', 'Checked with sales']);
  assert.ok(received.get('/refunds').startsWith(`{"order":${big},"amount":1.50,`));

  await open(`calls/${later}`, approverKey);
  await page.getByLabel('Reason').fill('Too late');
  await button('Deny').click();
  await sees('denied by finance');
  assert.match(JSON.stringify((await read(`/v1/calls/${later}`)).result), /Too late/);
});

scenario('a missing call is an error, with no promise to try again', async () => {
  await open('calls/0194f3a2-7c1e-7b52-9d40-5e8a1c6f2b37');
  assert.doesNotMatch(await page.getByRole('alert').textContent(), /Trying again/);
}, /status of 404/);

scenario('one’s own call can be canceled but not approved', async () => {
  await open(`calls/${await refund({ order: 4, amount: 4 }, adminKey)}`);
  await sees('someone else must decide');
  await button('Cancel the call').click();
  await sees('Canceled');
});

scenario('what tools and models write stays text', async () => {
  await register({
    name: 'hostile', description: markup, protocol: 'toolUse', webhook: shop.webhook('hostile'),
    inputSchema: { type: 'object', properties: { [markup]: { enum: [markup], description: markup }, any: true, self: { $ref: '#' } } },
  });
  const id = await invoke(agentKey, 'hostile', { [markup]: markup }, { 'Gateway-Conversation': '<img src=x>' });
  const invented = await invoke(agentKey, markup, '{"twice":1,"twice":2}');
  for (const route of ['tools?q=hostile', 'tools/hostile', 'tools/hostile?tab=try', 'calls', `calls/${invented}`, `calls/${id}`]) {
    await open(route);
    await sees('<img src=x onerror');
    assert.equal(await page.locator('main :is(img, script, svg, iframe, a:not([href^="#/"]))').count(), 0, route);
  }
  for (const text of [big, 'U+202Egpj.exe', 'javascript:document.title=1']) await sees(text);
  assert.equal(await page.getByText('the end').count(), 0);
  await page.getByRole('button', { name: /^Show all/ }).click();
  await sees('the end');
  const [download] = await Promise.all([page.waitForEvent('download'), button('Download').click()]);
  assert.deepEqual([download.suggestedFilename(), await readFile(await download.path(), 'utf8')], ['image.bin', drawing]);
});

scenario('the browser itself refuses to turn a string into markup', async () => {
  await assert.rejects(page.evaluate(() => { document.createElement('p').innerHTML = '<b>'; }), /TrustedHTML/);
  await open('reference');
}, /TrustedHTML|require-trusted-types-for/);

scenario('the reference covers every operation', async () => {
  await open('reference');
  await sees('/v1/invoke');
  const operations = Object.values((await read('/openapi.json')).paths).flatMap(Object.values).filter(({ operationId }) => operationId);
  assert.equal(await page.locator('.operation').count(), operations.length);
  // Opens each operation, and then what lies inside each.
  await page.evaluate(async () => {
    document.querySelector('main').hidden = true; // Laying it all out would take seconds.
    for (let depth = 0; depth < 2; depth++) {
      await Promise.all([...document.querySelectorAll('details:not([open])')].map((details) => new Promise((resolve) => {
        details.addEventListener('toggle', resolve);
        details.open = true;
      })));
    }
  });
  assert.doesNotMatch(await page.evaluate(() => document.querySelector('main').textContent), /undefined|\[object|\*\*/);
  await open('reference');
  await page.evaluate(() => { document.querySelector('main').hidden = false; });
  await page.getByLabel('Filter operations').fill('rollback');
  await page.getByText('Restore an earlier version').click();
  await sees('The version to restore.');
});

scenario('pages say when the gateway is out of reach, and recover', async () => {
  await page.context().setOffline(true);
  await open('tools');
  await sees('The gateway cannot be reached.');
  await page.context().setOffline(false);
  await button('Try again').click();
  await sees('order_status');
  await page.context().setOffline(true);
  await open('calls');
  await sees('Trying again');
  await page.context().setOffline(false);
  await rows().first().waitFor();
  await page.getByRole('alert').waitFor({ state: 'detached' });
}, /ERR_INTERNET_DISCONNECTED/);

scenario('a difference always leads from one text to the other', async () => {
  const wrong = await page.evaluate(async () => {
    const { diff } = await import('/ui/lib/diff.js');
    const texts = Array.from({ length: 121 }, (_, n) => [...n.toString(3).slice(1)]);
    const side = (lines, without) => lines.filter(({ sign }) => sign !== without).map(({ text }) => text).join();
    return texts.flatMap((a) => texts.filter((b) => side(diff(a, b), '+') !== a.join() || side(diff(a, b), '-') !== b.join()).map((b) => [a, b]));
  });
  assert.deepEqual(wrong, []);
});

scenario('every page passes axe in light and dark, and fits a phone', async () => {
  await refund({ order: 48213, amount: '129.50', note: 'Arrived damaged\u200B' });
  const call = await invoke(agentKey, 'create_ticket', { title: 'Wrong size delivered', order: '48377' }, { 'Gateway-Conversation': 'chat-8841' });
  await page.evaluate(axe.source);

  async function inspect(name) {
    for (const [look, colorScheme, width, only] of [['light', 'light', 1280], ['dark', 'dark', 1280, ['color-contrast']], ['phone', 'light', 360, []]]) {
      await page.emulateMedia({ colorScheme });
      await page.setViewportSize({ width, height: 800 });
      if (process.env.SCREENSHOTS) await page.screenshot({ path: `${process.env.SCREENSHOTS}/${name}-${look}.png` });
      faults.push(...(await page.evaluate(async (runOnly) => {
        const { violations = [] } = runOnly?.length === 0 ? {} : await window.axe.run({ runOnly, preload: false, resultTypes: ['violations'] });
        const { scrollWidth, clientWidth } = document.documentElement;
        return violations.map(({ id, nodes }) => `${id} at ${nodes[0].target}`).concat(scrollWidth > clientWidth ? 'it scrolls sideways' : []);
      }, only)).map((fault) => `${name}, ${look}: ${fault}`));
    }
  }

  for (const [name, route, content] of [
    ['overview', 'overview', 'Latest calls'],
    ['tools', 'tools', 'order_status'],
    ['tool', 'tools/create_ticket', '"webhook"'],
    ['try', 'tools/create_ticket?tab=try', 'Arguments'],
    ['providers', 'tools/create_ticket?tab=providers', '"input_schema"'],
    ['versions', 'tools/order_status?tab=versions', 'Changes from'],
    ['calls', 'calls?tool=create_ticket', 'Success'],
    ['call', `calls/${call}`, 'check_policy'],
    ['hostile', `calls/${await invoke(agentKey, 'hostile', {})}`, 'Download'],
    ['approvals', 'approvals', 'Will run with'],
  ]) {
    await open(route);
    await sees(content);
    await inspect(name);
  }
  await open('tools/order_status?tab=versions');
  await page.getByRole('button', { name: 'Version 1 ' }).click();
  await button('Roll back to version 1…').click();
  await inspect('rollback');
  await open('reference');
  await sees('/v1/invoke');
  await page.getByLabel('Filter operations').fill('invoke');
  await page.getByText('Run one tool call').click();
  await sees('Request body');
  await inspect('reference');
  await button('Sign out').click();
  await inspect('sign-in');
});

scenario('ten thousand tools are searched, and shown a page at a time', async () => {
  const paths = Object.fromEntries(Array.from({ length: 10_000 }, (_, i) =>
    [`/r${i}`, { get: { operationId: `report${i}`, summary: `Read the ledger of branch ${i}.`, responses: { 200: { description: 'ok' } } } }]));
  await send('PUT', '/v1/sources/bank', {
    openapi: { baseUrl: shop.webhook('').url, document: { openapi: '3.0.3', info: { title: 'Bank', version: '1' }, paths } },
  });
  await open('tools?q=LEDGER+branch');
  await sees('10,000 of');
  await hasRows(50);
  await button('Show more').click();
  await hasRows(100);
  await page.getByLabel('Search tools').fill('report9999');
  await hasRows(1);
  await page.getByLabel('Search tools').fill('no such words');
  await sees('No tool matches');
});
