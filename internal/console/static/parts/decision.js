// What an approver reads, and the form with which they decide.
import { post } from '../lib/api.js';
import { h } from '../lib/dom.js';
import { hasHidden } from '../lib/hidden.js';
import { mayOpen } from '../lib/route.js';
import { textBlock, wholeJsonBlock } from './code.js';
import { field } from './layout.js';
import { action, notice, slot } from './states.js';

/** Shows the input that the tool gets, which may differ from what the model sent. */
export function inputToRun(call) {
  const input = call.effectiveInput ?? call.input ?? {};
  return [
    hasHidden(JSON.stringify([input, call.context])) &&
      notice('warn', 'This call holds invisible or direction-changing characters. They are shown as highlighted escapes.'),
    call.rawInput && !call.effectiveInput ? textBlock(call.rawInput) : wholeJsonBlock(input),
  ];
}

/** `decided` gets the call as it stands afterwards. The reason's field is in no <form>, so Enter decides nothing. */
export function decisionForm(call, identity, decided) {
  if (!mayOpen(identity, 'approvals')) return notice('busy', 'This call waits for an approver.');
  if (call.caller === identity.caller) return notice('busy', 'This is your own call, so someone else must decide it.');
  const reason = h('input', { autocomplete: 'off', placeholder: 'The model reads it if you deny' });
  const failure = slot();
  const decide = (verb) => action(failure, async () => decided(await post(`v1/calls/${call.id}/${verb}`, { reason: reason.value })));
  return h('fieldset', { class: 'stack', 'aria-label': 'Decision' },
    h('div', { class: 'decision' },
      field(['Reason', h('span', { class: 'muted' }, ' optional')], reason),
      h('button', { class: 'danger', onclick: decide('deny') }, 'Deny'),
      h('button', { class: 'primary', onclick: decide('approve') }, 'Approve')),
    failure);
}
