// Calls that wait for a person. Cards are only ever added at the end, and a decided one keeps its
// place, so that no update can move another call's button under the pointer.
import { get } from '../lib/api.js';
import { fill, h } from '../lib/dom.js';
import { clock } from '../lib/format.js';
import { href } from '../lib/route.js';
import { wholeJsonBlock } from '../parts/code.js';
import { decisionForm, inputToRun } from '../parts/decision.js';
import { badge, facts, heading } from '../parts/layout.js';
import { outcomeBadge } from '../parts/outcome.js';
import { empty, live, notice } from '../parts/states.js';

export function approvalsPage({ identity, signal }) {
  const cards = new Map();
  const list = h('div', { class: 'stack' });
  const nothing = h('div', { class: 'card', hidden: true }, empty('Nothing is waiting', 'Calls that need approval appear here as they arrive.'));
  const overflow = h('div', { hidden: true }, notice('busy', 'Older calls are waiting too. They appear as these are decided.'));

  const status = live(signal, 2000, async () => {
    const { calls, next } = await get('v1/calls', { outcome: 'pending_approval', limit: 100 }, signal);
    for (const call of calls.toReversed()) {
      if (cards.has(call.id)) continue;
      cards.set(call.id, approvalCard(call, identity));
      list.append(cards.get(call.id).element);
    }
    nothing.hidden = cards.size > 0;
    overflow.hidden = !next;
    // Ids grow with time, so one below the page's last may merely be on a later page.
    const listed = new Set(calls.map((call) => call.id));
    for (const [id, card] of cards) {
      if (card.waiting && !listed.has(id) && (!next || id > calls.at(-1).id)) card.settle(await get(`v1/calls/${id}`, {}, signal));
    }
  });

  // Last, so that its coming and going moves no card.
  return [heading('Approvals', 'An approved call runs with exactly the input and version shown.'), nothing, list, overflow, status];
}

function verdict({ outcome, approval: { decision, decidedBy } }) {
  if (!decision) return outcomeBadge(outcome);
  return decision === 'approved' ? badge(`Approved by ${decidedBy}`, 'good') : badge(`Denied by ${decidedBy}`, 'bad');
}

function approvalCard(call, identity) {
  const state = h('span', { role: 'status', tabindex: -1 }, outcomeBadge(call.outcome));
  const form = decisionForm(call, identity, (decided) => card.settle(decided));
  const card = {
    waiting: true,
    settle(decided) {
      card.waiting = false;
      fill(state, verdict(decided));
      if (form.contains(document.activeElement)) state.focus({ preventScroll: true });
      form.disabled = true;
      card.element.classList.add('settled');
    },
    element: h('article', { class: 'card approval' },
      h('div', { class: 'row spread' }, h('h2', {}, h('a', { href: href(['calls', call.id]) }, call.tool), h('small', {}, ` version ${call.version}`)), state),
      facts([
        ['Caller', call.caller], ['Conversation', call.conversation], ['Why', call.approval.reason],
        ['Asked', clock(call.createdAt)], ['Expires', clock(call.approval.expiresAt)],
      ]),
      h('h3', {}, call.effectiveInput ? 'Will run with (after repairs, defaults and hooks)' : 'Will run with'),
      inputToRun(call),
      call.context && [h('h3', {}, 'Context'), wholeJsonBlock(call.context)],
      form),
  };
  return card;
}
