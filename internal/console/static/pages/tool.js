// One tool, with a tab for each way of looking at it.
import { get } from '../lib/api.js';
import { fill, h } from '../lib/dom.js';
import { href, remember } from '../lib/route.js';
import { jsonBlock } from '../parts/code.js';
import { backLink, badge, card, facts, heading, switcher } from '../parts/layout.js';
import { properties } from '../parts/schema-view.js';
import { load, notice } from '../parts/states.js';
import { runner, traits } from '../parts/traits.js';
import { providersTab } from './tool-providers.js';
import { tryTab } from './tool-try.js';
import { versionsTab } from './tool-versions.js';

export function toolPage({ identity, path: [name], query, signal }) {
  const content = h('div', { class: 'stack', tabindex: -1 });
  const isAdmin = identity.role === 'admin';
  let chosen = query.tab;

  function reload(message) {
    load(content, signal, async () => {
      // Only a listing gives the schema and description as models get them.
      const { tools: [tool], warnings } = await get('v1/tools', { name }, signal);
      const context = { name, tool, identity, signal, reload };
      if (!tool && !isAdmin) throw new Error(`This key has no tool named ${name}.`);
      if (!tool) return [notice('warn', `There is no tool named ${name} now. If it was deleted, restore a version below.`), versionsTab(context)];
      return [
        message && notice('good', message),
        warnings.map((warning) => notice('warn', warning)),
        h('div', { class: 'row' }, badge(`Version ${tool.version}`, 'busy'), traits(tool)),
        tool.description && h('p', { class: 'description' }, tool.description),
        tabs(context),
      ];
    });
    if (message) content.focus();
  }

  function tabs(context) {
    const all = [
      { id: 'definition', label: 'Definition', draw: definitionTab },
      { id: 'try', label: 'Try it', draw: tryTab },
      { id: 'providers', label: 'Providers', draw: providersTab },
      isAdmin && { id: 'versions', label: 'Versions', draw: versionsTab },
    ].filter(Boolean);
    const panel = h('div', { class: 'stack' });
    function open(id) {
      const tab = all.find((candidate) => candidate.id === id) ?? all[0];
      // A tab is kept once drawn, so a half-filled form survives a look at another.
      fill(panel, tab.content ??= tab.draw(context));
      chosen = tab.id;
    }
    open(chosen);
    return [switcher('tabs', 'View', all.map(({ id, label }) => [id, label]), chosen, (id) => {
      open(id);
      remember({ tab: id });
    }), panel];
  }

  reload();
  return [backLink(href(['tools']), 'Tools'), heading(name, null, h('a', { class: 'button', href: href(['calls'], { tool: name }) }, 'View its calls')), content];
}

function definitionTab({ name, tool, signal }) {
  const schema = tool.inputSchema ?? {};
  return h('div', { class: 'columns' },
    card('Parameters', properties(schema, schema) || h('p', { class: 'muted' }, 'The schema names no parameters.')),
    card('Spec',
      tool.origin && facts([['Runs as', runner(tool)], ['Comes from', tool.origin]]),
      load(h('div'), signal, async () => jsonBlock(await get(`v1/tools/${name}`, {}, signal)))));
}
