// The gateway that GATEWAY_URL and GATEWAY_KEY name, reached without the browser.
import assert from 'node:assert/strict';

export const { GATEWAY_URL: url, GATEWAY_KEY: adminKey } = process.env;

/** A body that is a string is sent as it is. */
export async function send(method, path, body, { key = adminKey, headers } = {}) {
  const response = await fetch(url + path, {
    method, headers: { Authorization: `Bearer ${key}`, ...headers }, body: typeof body === 'object' ? JSON.stringify(body) : body,
  });
  const text = await response.text();
  assert.ok(response.ok, `${method} ${path}: ${response.status} ${text}`);
  return { value: text && JSON.parse(text), headers: response.headers };
}

export const read = async (path) => (await send('GET', path)).value;

export const register = (tool) => send('PUT', `/v1/tools/${tool.name}`, tool);

export const newKey = async (caller, role, toolsets) => (await send('POST', '/v1/keys', { caller, role, toolsets })).value;

/** Returns the call's id. An input that is a string is JSON text. */
export async function invoke(key, name, input, headers) {
  const body = `{"name":${JSON.stringify(name)},"input":${typeof input === 'string' ? input : JSON.stringify(input)}}`;
  return (await send('POST', '/v1/invoke', body, { key, headers })).headers.get('Gateway-Call-Id');
}

export const withoutWaiting = { Prefer: 'respond-async' };
