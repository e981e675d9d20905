// Every tool that the key may call. The list is read once, and searched here as one types.
import { get } from '../lib/api.js';
import { fill, h } from '../lib/dom.js';
import { brief, counted } from '../lib/format.js';
import { href, remember } from '../lib/route.js';
import { disclosure, heading, table } from '../parts/layout.js';
import { empty, load, notice } from '../parts/states.js';
import { runner, traits } from '../parts/traits.js';

const pageSize = 50;

export function toolsPage({ query, signal }) {
  const box = h('input', { type: 'search', class: 'search', value: query.q, placeholder: 'Search names and descriptions', 'aria-label': 'Search tools' });
  const results = load(h('div', { class: 'stack' }), signal, async () => {
    const { tools, warnings } = await get('v1/tools', {}, signal);
    if (tools.length === 0) return empty('No tools yet', 'Load a file with --tools, register one over the API, or grant this key a toolset.');
    const search = searcher(tools);
    const list = h('div', { class: 'stack' });
    const total = h('p', { class: 'muted', role: 'status' });
    const show = () => {
      const found = search(box.value);
      fill(total, found.length < tools.length && `${found.length.toLocaleString()} of `, counted(tools.length, 'tool'));
      fill(list, found.length > 0 ? toolTable(found) : empty('No tool matches', 'Try fewer or shorter words.'));
    };
    box.addEventListener('input', show);
    show();
    return [
      warnings.length > 0 && disclosure('plain', counted(warnings.length, 'warning'), () => warnings.map((warning) => notice('warn', warning))),
      total, list,
    ];
  });
  box.addEventListener('input', () => remember({ q: box.value }));
  return [heading('Tools', 'What models can call through this gateway.', box), results];
}

/** A tool matches if it holds every word. An exact name comes first, then matches in the name. */
function searcher(tools) {
  const entries = tools.map((tool) => ({ tool, name: tool.name.toLowerCase(), text: `${tool.name} ${tool.description ?? ''}`.toLowerCase() }));
  return (typed) => {
    const words = typed.toLowerCase().trim().split(/\s+/);
    const holdsAll = (text) => words.every((word) => text.includes(word));
    const rank = ({ name }) => Number(name === words[0]) + Number(holdsAll(name));
    return entries.filter(({ text }) => holdsAll(text)).sort((a, b) => rank(b) - rank(a)).map(({ tool }) => tool);
  };
}

function toolTable(tools) {
  const body = h('tbody');
  function extend() {
    const rows = tools.slice(body.rows.length, body.rows.length + pageSize).map(toolRow);
    body.append(...rows);
    more.hidden = body.rows.length === tools.length;
    return rows[0];
  }
  const more = h('button', { onclick: () => extend().querySelector('a').focus() }, 'Show more');
  extend();
  return [h('div', { class: 'card flush' }, table('tools', ['Tool', 'Behaviour', 'Version'], body)), more];
}

function toolRow(tool) {
  return h('tr', {},
    h('td', {}, h('a', { class: 'row-link', href: href(['tools', tool.name]) }, tool.name), h('small', {}, ' ', runner(tool)),
      h('p', { class: 'muted' }, brief(tool.description ?? '', 200))),
    h('td', {}, h('div', { class: 'row' }, traits(tool))),
    h('td', {}, tool.version));
}
