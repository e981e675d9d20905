import { session } from '../lib/api.js';
import { fill, h } from '../lib/dom.js';
import { brand } from '../parts/icons.js';
import { field } from '../parts/layout.js';
import { action, notice, slot } from '../parts/states.js';

export function signInPage(message, enter) {
  const key = h('input', { type: 'password', required: true, autocomplete: 'off' });
  const failure = fill(slot(), message && notice('bad', message));
  return h('main', { class: 'sign-in' },
    brand(),
    h('form', { class: 'card', onsubmit: action(failure, async () => enter(await session.begin(key.value.trim()))) },
      h('h1', {}, 'Sign in'),
      field('Key', key, ['The first admin key is in ', h('code', {}, 'admin.key'), ' in the gateway’s data directory. This tab keeps the key until you close it.']),
      failure,
      h('button', { class: 'primary' }, 'Sign in')));
}
