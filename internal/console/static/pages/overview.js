// Rate, errors and latency across all replicas.
import { get } from '../lib/api.js';
import { fill, h, onChange } from '../lib/dom.js';
import { counted, duration, rounded } from '../lib/format.js';
import { successiveSignals } from '../lib/poll.js';
import { href, mayOpen, remember } from '../lib/route.js';
import { callTable } from '../parts/call-table.js';
import { bars, chart, line } from '../parts/chart.js';
import { heading, switcher } from '../parts/layout.js';
import { empty, live, notice, slot } from '../parts/states.js';

/** Long windows cost the database more and change less, so they are read less often. */
const windows = [
  { span: '5m', label: '5 min', pause: 3000 },
  { span: '1h', label: '1 hour', pause: 5000 },
  { span: '24h', label: '24 hours', pause: 30_000 },
  { span: '168h', label: '7 days', pause: 60_000 },
];

const percent = (number) => (number === undefined ? '–' : `${rounded(number)}%`);

const charts = [
  { title: 'Calls a minute', shape: bars, format: rounded, series: [{ name: 'Rate', tone: 'busy', value: ({ calls }, seconds) => calls * 60 / seconds }] },
  { title: 'Errors', shape: bars, format: percent, series: [{ name: 'Share', tone: 'bad', value: ({ calls, errors }) => (calls ? 100 * errors / calls : undefined) }] },
  {
    title: 'Latency', shape: line, format: duration,
    series: [{ name: 'p50', tone: 'good', value: ({ p50Ms }) => p50Ms || undefined }, { name: 'p95', tone: 'busy', value: ({ p95Ms }) => p95Ms || undefined }],
  },
];

export function overviewPage({ identity, query, signal }) {
  const status = slot(), caveat = slot();
  const tiles = summaryTiles(identity);
  const drawn = charts.map(chart);
  const content = h('div', { class: 'stack', hidden: true }, caveat, tiles.element, h('div', { class: 'charts' }, drawn.map(({ element }) => element)));
  const showCaveat = onChange(caveat, (truncated) => truncated && notice('warn', 'This window holds too many calls, so only the newest are counted.'));
  const latest = mayOpen(identity, 'calls') && callTable(empty('No calls yet', 'Open a tool and try it, or connect an agent.'));
  if (latest) content.append(h('div', { class: 'row spread' }, h('h2', {}, 'Latest calls'), h('a', { href: href(['calls']) }, 'All calls')), latest.element);
  const nextWatch = successiveSignals(signal);

  function watch({ span, pause }) {
    const watching = nextWatch();
    fill(status, live(watching, pause, async () => {
      const [stats, page] = await Promise.all([get('v1/stats', { window: span }, watching), latest && get('v1/calls', { limit: 6 }, watching)]);
      for (const part of [tiles, ...drawn]) part.show(stats);
      showCaveat(Boolean(stats.truncated));
      if (latest) latest.show(page.calls);
      content.hidden = false;
    }));
  }

  const find = (wanted) => windows.find(({ span }) => span === wanted);
  const first = find(query.window) ?? find('1h');
  watch(first);
  return [
    heading('Overview', 'Calls across all replicas.', switcher('segments', 'Window', windows.map(({ span, label }) => [span, label]), first.span, (span) => {
      remember({ window: span });
      watch(find(span));
    })),
    status, content,
  ];
}

function summaryTiles(identity) {
  const tile = (title, target) => {
    const [figure, detail] = [h('strong'), h('small')];
    return {
      element: h(target ? 'a' : 'div', { class: 'card tile', href: target }, h('span', {}, title), figure, detail),
      show(value, text) {
        fill(figure, value);
        fill(detail, text);
      },
    };
  };
  const all = [tile('Calls'), tile('Error rate'), tile('Latest p95'), tile('Awaiting approval', mayOpen(identity, 'approvals') && href(['approvals']))];
  const [volume, failures, latency, approvals] = all;
  return {
    element: h('div', { class: 'tiles' }, all.map(({ element }) => element)),
    show({ buckets, bucketSeconds, pendingApprovals }) {
      const [calls, errors] = ['calls', 'errors'].map((key) => buckets.reduce((sum, bucket) => sum + bucket[key], 0));
      // Percentiles of several buckets cannot be combined, so this is the last bucket that has any.
      const timed = buckets.findLast((bucket) => bucket.p95Ms > 0);
      volume.show(calls.toLocaleString(), `${rounded(calls * 60 / (buckets.length * bucketSeconds))} a minute`);
      failures.show(percent(calls ? 100 * errors / calls : undefined), `${counted(errors, 'call')} did not succeed`);
      latency.show(duration(timed?.p95Ms), timed ? `median ${duration(timed.p50Ms)}` : 'nothing has run');
      approvals.show(pendingApprovals.toLocaleString(), 'right now');
    },
  };
}
