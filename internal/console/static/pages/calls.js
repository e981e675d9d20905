// The ledger as it grows, newest call first.
import { get } from '../lib/api.js';
import { fill, h } from '../lib/dom.js';
import { successiveSignals } from '../lib/poll.js';
import { remember } from '../lib/route.js';
import { callTable } from '../parts/call-table.js';
import { field, heading, select } from '../parts/layout.js';
import { outcomeOptions } from '../parts/outcome.js';
import { action, empty, live, slot } from '../parts/states.js';

const typingPause = 250;

export function callsPage({ query, signal }) {
  const text = (name, label) => field(label, h('input', { name, type: 'search', value: query[name], autocomplete: 'off', spellcheck: 'false' }));
  let typing;
  const form = h('form', {
    class: 'filters', role: 'search',
    onsubmit: (event) => event.preventDefault(),
    oninput() {
      clearTimeout(typing);
      typing = setTimeout(() => {
        if (signal.aborted) return;
        remember(filters());
        watch();
      }, typingPause);
    },
  },
  text('tool', 'Tool'),
  field('Outcome', select([['', 'Any'], ...outcomeOptions], query.outcome, { name: 'outcome' })),
  text('caller', 'Caller'), text('conversation', 'Conversation'), text('toolUseId', 'Tool use id'));
  const filters = () => Object.fromEntries(new FormData(form));

  const following = h('input', { type: 'checkbox', checked: true, onchange: () => (following.checked ? watch() : nextWatch()) });
  const status = slot(), failure = slot();
  const list = callTable(empty('No calls to show', 'Calls appear here as they arrive. A filter must match the whole value.'));
  const older = h('button', { hidden: true, onclick: action(failure, showOlder) }, 'Show older calls');
  const nextWatch = successiveSignals(signal);
  let shown;

  function show(page) {
    shown = page;
    list.show(page.calls);
    older.hidden = !page.next;
  }

  function watch() {
    const watching = nextWatch(), filter = filters();
    fill(status, live(watching, 1500, async () => {
      show({ ...await get('v1/calls', filter, watching), filter });
      return following.checked;
    }));
  }

  /** Reading on into the past stops the updates, which would drop those rows again. */
  async function showOlder() {
    following.checked = false;
    const { calls, next, filter } = shown;
    const page = await get('v1/calls', { ...filter, cursor: next }, nextWatch());
    show({ calls: [...calls, ...page.calls], next: page.next, filter });
  }

  watch();
  return [
    heading('Calls', 'Every call is recorded, refused ones too.', h('label', { class: 'check' }, following, 'Live updates')),
    form, status, list.element, failure, older,
  ];
}
