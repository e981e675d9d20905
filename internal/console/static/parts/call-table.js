// A table of calls that can be updated under the reader's hands.
import { h, onChange, reveal } from '../lib/dom.js';
import { brief, clock, duration } from '../lib/format.js';
import { escapes } from '../lib/hidden.js';
import { href } from '../lib/route.js';
import { table } from './layout.js';
import { outcomeBadge } from './outcome.js';

export const toolName = (call) => brief(call.tool, 80) || '(no name)';

function callRow(call) {
  const [outcome, took] = [h('td'), h('td')];
  const input = 'input' in call ? JSON.stringify(call.input) : call.rawInput ?? '';
  const element = h('tr', {},
    h('td', {}, call.parent && h('span', { class: 'muted', title: 'Caused by another call' }, '↳ '),
      h('a', { class: 'row-link', href: href(['calls', call.id]) }, toolName(call))),
    outcome,
    h('td', {}, call.caller),
    h('td', {}, h('code', {}, reveal(brief(input, 120), escapes))),
    took,
    h('td', {}, h('time', { datetime: call.createdAt }, clock(call.createdAt))));
  const [showOutcome, showDuration] = [onChange(outcome, outcomeBadge), onChange(took, (text) => text)];
  return {
    element,
    update(latest) {
      showOutcome(latest.outcome);
      showDuration(duration(latest.durationMs));
    },
  };
}

/** `show` takes the calls newest first. Rows that stay are never rebuilt or moved, and the one with the focus always stays. */
export function callTable(whenEmpty) {
  const body = h('tbody');
  const grid = table('calls', ['Tool', 'Outcome', 'Caller', 'Input', 'Duration', 'Time'], body);
  const element = h('div', { class: 'card flush', hidden: true }, grid, whenEmpty);
  const rows = new Map();

  function show(calls) {
    const wanted = new Set(calls.map((call) => call.id));
    for (const [id, row] of rows) {
      if (wanted.has(id) || row.element.contains(document.activeElement)) continue;
      row.element.remove();
      rows.delete(id);
    }
    let previous;
    for (const call of calls) {
      if (!rows.has(call.id)) {
        rows.set(call.id, callRow(call));
        body.insertBefore(rows.get(call.id).element, previous ? previous.nextSibling : body.firstChild);
      }
      rows.get(call.id).update(call);
      previous = rows.get(call.id).element;
    }
    element.hidden = false;
    grid.hidden = rows.size === 0;
    if (whenEmpty) whenEmpty.hidden = rows.size > 0;
  }

  return { element, show };
}
