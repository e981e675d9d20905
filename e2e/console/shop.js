// A made-up shop: a service on loopback, and the tools that call it.
import { once } from 'node:events';
import { createServer } from 'node:http';
import { text } from 'node:stream/consumers';

import { register, send } from './gateway.js';

/** `answer(path, body)` gives [status, JSON text]. */
export async function openShop(answer) {
  const server = createServer(async (request, response) => {
    const [status, body] = await answer(request.url, await text(request));
    response.writeHead(status, { 'Content-Type': 'application/json' }).end(body);
  }).listen(0, '127.0.0.1').unref();
  await once(server, 'listening');
  const webhook = (path) => ({ url: `http://127.0.0.1:${server.address().port}/${path}` });

  const orderStatus = {
    name: 'order_status', description: 'Look up one order.', readOnly: true, webhook: webhook('orders'),
    parameters: { id: { type: 'integer', description: 'The number on the receipt.' } },
  };
  const tools = [
    orderStatus,
    { ...orderStatus, description: 'Look up one order, with its items and delivery date.', timeout: '5s' },
    {
      name: 'search_catalog', description: 'Find products by words in their name or description.', readOnly: true, webhook: webhook('catalog'),
      parameters: { query: { type: 'string' }, limit: { type: 'integer', required: false, default: 10 } },
    },
    {
      name: 'create_ticket', description: 'Open a support ticket for a customer.', webhook: webhook('tickets'),
      parameters: {
        title: { type: 'string', description: 'One line that says what is wrong.' },
        order: { type: 'integer', required: false },
        priority: { type: 'string', enum: ['low', 'normal', 'urgent'], required: false, default: 'normal' },
        notify: { type: 'boolean', required: false, description: 'Email the customer.' },
        tags: { type: 'array', items: { type: 'string' }, uniqueItems: true, required: false },
        contact: { type: 'object', properties: { email: { anyOf: [{ type: 'string' }, { type: 'null' }] } }, required: false },
      },
    },
    {
      name: 'refund_order', description: 'Refund all or part of an order.', approval: true, webhook: webhook('refunds'),
      parameters: { order: { type: 'integer' }, amount: { type: 'number' }, note: { type: 'string', required: false } },
    },
    { name: 'check_policy', description: 'Say whether a ticket may be opened.', readOnly: true, inputSchema: { type: 'object' }, webhook: webhook('policy') },
  ];
  for (const tool of tools) await register(tool);
  await send('PUT', '/v1/hooks/policy', { when: 'preToolCall', matcher: 'create_ticket', tool: 'check_policy' });
  return { webhook };
}
