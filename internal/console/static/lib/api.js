// The gateway's public API, and the key that opens it.
import { parse } from './json.js';
import { queryString } from './route.js';

const storageName = 'gateway-key';

export const session = {
  key: () => sessionStorage.getItem(storageName),
  onEnd() {},

  /** Keeps the key only if the gateway knows it, and returns whom it stands for. */
  async begin(key) {
    const { body } = await request('GET', 'v1/whoami', { key });
    sessionStorage.setItem(storageName, key);
    return body;
  },

  end(message) {
    sessionStorage.removeItem(storageName);
    this.onEnd(message);
  },
};

/** fetch sends each character of a header as one byte, and refuses those above 255. */
const asBytes = (text) => Array.from(new TextEncoder().encode(text), (byte) => String.fromCharCode(byte)).join('');

/** Sends `body`, which is JSON text. A refusal is thrown, with the gateway's explanation, and is `lasting` if asking again cannot help. */
export async function request(method, path, { query, body, headers, signal, key = session.key() } = {}) {
  const all = { Authorization: `Bearer ${key}`, 'Content-Type': body && 'application/json', ...headers };
  const sent = new Headers(Object.entries(all).filter(([, value]) => value).map(([name, value]) => [name, asBytes(value)]));
  let response, text;
  try {
    response = await fetch(`../${path}${queryString(query)}`, { method, body, signal, headers: sent, cache: 'no-store' });
    text = await response.text();
  } catch (cause) {
    signal?.throwIfAborted();
    throw new Error('The gateway cannot be reached.', { cause });
  }
  if (response.ok) return { body: parse(text), headers: response.headers };

  const explained = response.headers.get('Content-Type')?.startsWith('application/problem+json');
  const detail = explained ? parse(text).detail : `the answer was HTTP ${response.status}`;
  const message = `${detail[0].toUpperCase()}${detail.slice(1)}.`;
  if (response.status === 401 && key === session.key()) session.end(message);
  throw Object.assign(new Error(message), { lasting: response.status < 500 && response.status !== 429 });
}

export const get = async (path, query, signal) => (await request('GET', path, { query, signal })).body;

export const post = async (path, value) => (await request('POST', path, { body: JSON.stringify(value) })).body;
