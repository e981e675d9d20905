// Calls a tool with input from a form, or from JSON that is sent exactly as typed.
import { request } from '../lib/api.js';
import { fill, h } from '../lib/dom.js';
import { escapeHidden } from '../lib/hidden.js';
import { pretty } from '../lib/json.js';
import { successiveSignals } from '../lib/poll.js';
import { callDetail } from '../parts/call-detail.js';
import { field, switcher } from '../parts/layout.js';
import { parseTyped, schemaForm } from '../parts/schema-form.js';
import { action, notice, slot } from '../parts/states.js';

export function tryTab({ name, tool, identity, signal }) {
  const failure = slot();
  const editor = inputEditor(tool.inputSchema ?? {}, failure);
  const conversation = h('input', { autocomplete: 'off' });
  const context = h('input', { class: 'mono', autocomplete: 'off', placeholder: '{"user":"u_314"}' });
  const answer = h('div', { class: 'stack', tabindex: -1 });
  const nextCall = successiveSignals(signal);

  async function run() {
    const body = `{"name":${JSON.stringify(name)},"input":${editor.text()}}`;
    const following = nextCall();
    fill(answer);
    const { headers } = await request('POST', 'v1/invoke', {
      body,
      headers: { Prefer: 'respond-async, wait=2', 'Gateway-Conversation': conversation.value, 'Gateway-Context': context.value },
    });
    fill(answer, callDetail(headers.get('Gateway-Call-Id'), identity, following)).focus();
  }

  return [
    h('form', { class: 'card try', onsubmit: action(failure, run) },
      editor.elements,
      h('details', { class: 'plain' }, h('summary', {}, 'Conversation and context'),
        h('div', { class: 'columns' }, field('Conversation', conversation), field('Context', context))),
      failure,
      h('div', { class: 'row' },
        h('button', { class: 'primary' }, 'Run'),
        h('small', {}, tool.readOnly ? 'This is a real call, and is recorded.' : 'This is a real call: its side effects will happen.'))),
    answer,
  ];
}

function inputEditor(schema, failure) {
  const form = schemaForm(schema);
  const raw = h('textarea', { class: 'mono tall', spellcheck: 'false', 'aria-label': 'Input as JSON', hidden: true });
  if (!form.element.hasChildNodes()) fill(form.element, h('p', { class: 'muted' }, 'The schema lists no parameters. Any other input can be typed as JSON.'));

  /** Carries the input across, or stays put if some of it would be lost. */
  function switchTo(mode) {
    try {
      if (mode === 'json') raw.value = escapeHidden(pretty(form.read()));
      else if (!form.write(parseTyped(raw.value, 'The input'))) throw new Error('The form cannot hold this input, so it stays as JSON.');
    } catch (error) {
      fill(failure, notice('bad', error.message));
      return false;
    }
    fill(failure);
    raw.hidden = mode !== 'json';
    form.element.hidden = !raw.hidden;
    return true;
  }

  return {
    elements: [
      h('div', { class: 'row spread' }, h('h2', {}, 'Arguments'), switcher('segments', 'Editor', [['form', 'Form'], ['json', 'JSON']], 'form', switchTo)),
      form.element, raw,
    ],
    text() {
      if (raw.hidden) return JSON.stringify(form.read());
      parseTyped(raw.value, 'The input');
      return raw.value;
    },
  };
}
