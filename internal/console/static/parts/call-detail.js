// The whole record of one call, followed until it ends.
import { get, post } from '../lib/api.js';
import { h, onChange } from '../lib/dom.js';
import { dateTime, duration } from '../lib/format.js';
import { href, mayOpen } from '../lib/route.js';
import { callTable, toolName } from './call-table.js';
import { jsonBlock, textBlock } from './code.js';
import { decisionForm, inputToRun } from './decision.js';
import { card, disclosure, facts } from './layout.js';
import { isFinished, outcomeBadge } from './outcome.js';
import { resultBlocks } from './result.js';
import { action, live, notice, slot } from './states.js';

export function callDetail(id, identity, signal) {
  const record = h('div', { class: 'stack', tabindex: -1 });
  const children = callTable();
  const family = h('section', { class: 'stack', hidden: true }, h('h2', {}, 'Hooks and inner calls'), children.element);
  const show = onChange(record, (call) => sections(call, identity, (changed) => {
    show(changed);
    record.focus({ preventScroll: true });
  }));
  const status = live(signal, 1000, async () => {
    const call = await get(`v1/calls/${id}`, {}, signal);
    show(call);
    const { calls } = await get('v1/calls', { parent: id, limit: 1000 }, signal);
    children.show(calls);
    family.hidden = calls.length === 0;
    return ![call, ...calls].every(isFinished);
  });
  return [status, record, family];
}

function sections(call, identity, changed) {
  return [
    summary(call, identity),
    call.purged ? notice('busy', 'Retention has removed the input and the result.') : h('div', { class: 'columns' },
      inputCard(call),
      card('Result', call.result ? resultBlocks(call.result) : awaited(call, identity, changed))),
    call.approval && approvalCard(call, identity, changed),
    disclosure('plain', 'The record as JSON', () => jsonBlock(call)),
  ];
}

function summary(call, identity) {
  const callsWith = (name) => call[name] && h('a', { href: href(['calls'], { [name]: call[name] }) }, call[name]);
  const linked = call.version && mayOpen(identity, 'tools');
  return h('div', { class: 'card' }, facts([
    ['Outcome', outcomeBadge(call.outcome)],
    ['Tool', linked ? h('a', { href: href(['tools', call.tool]) }, call.tool) : toolName(call)],
    ['Version', call.version],
    ['Caller', callsWith('caller')],
    ['Conversation', callsWith('conversation')],
    ['Received', dateTime(call.createdAt)],
    ['Duration', call.durationMs && duration(call.durationMs)],
    ['Tool use id', callsWith('toolUseId')],
    ['Through', call.via],
    ['Caused by', call.parent && h('a', { href: href(['calls', call.parent]) }, call.parent)],
  ]));
}

function inputCard(call) {
  const sent = () => ('input' in call ? jsonBlock(call.input) : textBlock(call.rawInput ?? '{}'));
  return card('Input',
    call.effectiveInput && h('h3', {}, 'After repairs, defaults and hooks'),
    call.effectiveInput || call.approval ? inputToRun(call) : sent(),
    call.repairs && [h('h3', {}, 'Repairs'), h('ul', {}, call.repairs.map((repair) => h('li', {}, repair)))],
    call.effectiveInput && [h('h3', {}, 'As sent'), sent()],
    call.context && [h('h3', {}, 'Context'), jsonBlock(call.context)]);
}

function awaited(call, identity, changed) {
  const failure = slot();
  const cancel = action(failure, async () => changed(await post(`v1/calls/${call.id}/cancel`)));
  const cancelable = call.outcome !== 'running' && identity.role !== 'approver';
  return [h('p', { class: 'muted' }, 'There is no result yet.'), cancelable && h('button', { onclick: cancel }, 'Cancel the call'), failure];
}

function approvalCard(call, identity, changed) {
  const { reason, expiresAt, decision, decidedBy, decidedAt, note } = call.approval;
  const waiting = call.outcome === 'pending_approval';
  return card('Approval',
    facts([
      ['Why', reason],
      ['Expires', waiting && dateTime(expiresAt)],
      ['Decision', decision ? `${decision} by ${decidedBy}` : !waiting && 'Nobody decided'],
      ['Decided', decidedAt && dateTime(decidedAt)],
      ['Reason given', note],
    ]),
    waiting && decisionForm(call, identity, changed));
}
