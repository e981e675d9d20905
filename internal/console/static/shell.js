// The frame around every page: navigation for the key's role, and the router.
import { get, session } from './lib/api.js';
import { fill, h } from './lib/dom.js';
import { poll, successiveSignals } from './lib/poll.js';
import { currentRoute, href, mayOpen } from './lib/route.js';
import { approvalsPage } from './pages/approvals.js';
import { callPage } from './pages/call.js';
import { callsPage } from './pages/calls.js';
import { overviewPage } from './pages/overview.js';
import { referencePage } from './pages/reference.js';
import { toolPage } from './pages/tool.js';
import { toolsPage } from './pages/tools.js';
import { brand, icon } from './parts/icons.js';
import { heading } from './parts/layout.js';
import { empty } from './parts/states.js';

const sections = [
  { name: 'overview', title: 'Overview', page: overviewPage },
  { name: 'tools', title: 'Tools', page: toolsPage, itemPage: toolPage },
  { name: 'calls', title: 'Calls', page: callsPage, itemPage: callPage },
  { name: 'approvals', title: 'Approvals', page: approvalsPage },
  { name: 'reference', title: 'API', page: referencePage },
];

export function shell(identity, signal) {
  const offered = sections.filter(({ name }) => mayOpen(identity, name));
  const home = identity.role === 'approver' ? 'approvals' : offered[0].name;
  const waiting = h('span', { class: 'count' });
  const links = new Map(offered.map(({ name, title }) =>
    [name, h('a', { href: href([name]) }, icon(name), title, name === 'approvals' && waiting)]));
  const main = h('main', { tabindex: -1 });
  const nextVisit = successiveSignals(signal);

  function show() {
    const { path: [name = home, ...path], query } = currentRoute();
    const section = offered.find((candidate) => candidate.name === name);
    for (const [target, link] of links) link.ariaCurrent = target === name ? 'page' : null;
    document.title = `${section?.title ?? 'Not found'} · Tool Gateway`;
    const page = (path.length && section?.itemPage) || section?.page || missingPage;
    fill(main, page({ identity, path, query, signal: nextVisit() }));
  }

  addEventListener('hashchange', () => {
    show();
    scrollTo(0, 0);
    main.focus({ preventScroll: true });
  }, { signal });
  show();
  if (links.has('approvals')) countWaiting(waiting, signal);

  return h('div', { class: 'shell' },
    h('header', { class: 'sidebar' },
      h('button', { class: 'skip', onclick: () => main.focus() }, 'Skip to content'),
      brand(),
      h('nav', { 'aria-label': 'Pages' }, [...links.values()]),
      h('div', { class: 'identity' },
        h('div', {}, h('strong', {}, identity.caller), h('small', {}, `${identity.role} key`)),
        h('button', { onclick: () => session.end() }, 'Sign out'))),
    main);
}

function countWaiting(badge, signal) {
  poll(signal, 3000, async () => {
    const { calls, next } = await get('v1/calls', { outcome: 'pending_approval', limit: 9 }, signal);
    fill(badge, calls.length > 0 && `${calls.length}${next ? '+' : ''}`);
  });
}

function missingPage({ identity }) {
  return [heading('Not found'), empty('There is no such page', `It does not exist, or the ${identity.role} role cannot open it.`)];
}
