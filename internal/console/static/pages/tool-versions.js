// A tool's history: what each version changed, and a way back.
import { get, post } from '../lib/api.js';
import { diff } from '../lib/diff.js';
import { fill, h } from '../lib/dom.js';
import { counted, dateTime } from '../lib/format.js';
import { pretty } from '../lib/json.js';
import { highlight } from '../parts/code.js';
import { badge, field, select, switcher } from '../parts/layout.js';
import { action, load, notice, slot } from '../parts/states.js';

/** How many unchanged lines are shown on each side of a change. */
const margin = 4;

export function versionsTab(context) {
  const { name, signal } = context;
  return load(h('div'), signal, async () => {
    const { versions } = await get(`v1/tools/${name}/versions`, {}, signal);
    const detail = h('div', { class: 'card' });
    const show = (index) => fill(detail, versionDetail(versions, index, context));
    show(0);
    const entries = versions.map(({ version, at, actor, deleted }, index) => [index, [
      h('span', { class: 'row' }, h('strong', {}, `Version ${version}`), deleted ? badge('Deleted', 'bad') : index === 0 && badge('Current', 'busy')),
      h('small', {}, `${dateTime(at)} · ${actor}`),
    ]]);
    return h('div', { class: 'history' }, switcher('card flush choices', 'Versions', entries, 0, show), detail);
  });
}

function versionDetail(versions, index, context) {
  const chosen = versions[index];
  const others = versions.map(({ version }, i) => [i, `Version ${version}`]).filter(([i]) => i !== index);
  const changes = h('div');
  const compare = () => fill(changes, difference(versions[base.value]?.spec, chosen.spec));
  const base = select([['none', 'Nothing'], ...others], index + 1, { onchange: compare });
  compare();
  return [
    h('div', { class: 'row spread' }, h('h2', {}, `Version ${chosen.version}`), h('div', { class: 'inline' }, field('Changes from', base))),
    changes,
    index > 0 && !chosen.deleted && rollback(chosen, versions[0], context),
  ];
}

function difference(before, after) {
  const lines = diff(...[before, after].map((spec) => (spec ? pretty(spec).split('\n') : [])));
  const changed = (line) => line.sign !== ' ';
  if (!lines.some(changed)) return h('p', { class: 'muted' }, 'These versions are the same.');
  const rows = [];
  let skipped = 0;
  const fold = () => {
    if (skipped > 0) rows.push(h('span', { class: 'fold' }, counted(skipped, 'unchanged line')));
    skipped = 0;
  };
  lines.forEach(({ sign, text }, i) => {
    if (lines.slice(Math.max(0, i - margin), i + margin + 1).some(changed)) {
      fold();
      rows.push(h({ '+': 'ins', '-': 'del', ' ': 'span' }[sign], {}, `${sign} `, highlight(text)));
    } else {
      skipped++;
    }
  });
  fold();
  return h('pre', { class: 'diff' }, rows);
}

function rollback({ version, spec }, current, { name, tool, reload }) {
  if (/^(file|source):/.test(tool?.origin)) return notice('busy', `This tool belongs to ${tool.origin}, so it is changed there.`);
  const failure = slot();
  const dialog = h('dialog', { 'aria-label': 'Roll back' }, h('div', { class: 'stack' },
    h('h2', {}, `Roll ${name} back to version ${version}?`),
    h('p', { class: 'muted' }, 'This change is stored as a new version, and applies from the next call on.'),
    difference(current.spec, spec),
    failure,
    h('div', { class: 'row end' },
      h('button', { autofocus: true, onclick: () => dialog.close() }, 'Cancel'),
      h('button', {
        class: 'primary',
        onclick: action(failure, async () => {
          const restored = await post(`v1/tools/${name}/rollback`, { version });
          reload(`Version ${version} is restored as version ${restored.version}.`);
        }),
      }, 'Roll back'))));
  return [h('button', { onclick: () => dialog.showModal() }, `Roll back to version ${version}…`), dialog];
}
