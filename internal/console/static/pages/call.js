import { h } from '../lib/dom.js';
import { href } from '../lib/route.js';
import { callDetail } from '../parts/call-detail.js';
import { backLink, heading } from '../parts/layout.js';

export function callPage({ identity, path: [id], signal }) {
  return [backLink(href(['calls']), 'Calls'), heading('Call', h('code', {}, id)), callDetail(id, identity, signal)];
}
