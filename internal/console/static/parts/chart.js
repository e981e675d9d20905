// A chart over the buckets of /v1/stats. The pointer or the arrow keys pick a bucket to read.
import { fill, h, set, svg } from '../lib/dom.js';
import { clock } from '../lib/format.js';

/** The least round number that is no less than `value`, and whose half is round too. */
function ceiling(value) {
  const unit = 10 ** Math.floor(Math.log10(value || 1));
  return unit * [1, 2, 3, 4, 6, 8, 10].find((step) => step * unit >= (value || 1));
}

/** The plot is one unit wide for each bucket, and heights are fractions of 1. */
export function bars(heights) {
  return svg('path', { class: 'bars', d: heights.map((height, i) => `M${i + 0.14} 1v${-height}h.72V1z`).join('') });
}

/** Leaves a gap where a bucket has no value. A lone value is a dot. */
export function line(heights) {
  const steps = heights.map((height, i) => (height ? `${heights[i - 1] ? 'L' : 'M'}${i + 0.5} ${1 - height}h0` : ''));
  return svg('path', { class: 'line', d: steps.join('') });
}

/** Each series has a `name`, a `tone` and `value(bucket, bucketSeconds)`. `shape` is bars or line. */
export function chart({ title, series, shape, format }) {
  const [scale, times, legend] = ['scale', 'times', 'legend'].map((name) => h('div', { class: name }));
  const drawing = svg('svg', { preserveAspectRatio: 'none', 'aria-hidden': 'true' });
  const cursor = svg('rect', { class: 'cursor', height: 1 });
  let buckets = [], values = [], picked;

  function pick(index) {
    picked = index === undefined ? undefined : Math.max(0, Math.min(buckets.length - 1, index));
    const at = picked ?? buckets.length - 1;
    const readings = series.map(({ name }, i) => `${name} ${format(values[i][at])}`);
    set(cursor, { x: at, width: picked === undefined ? 0 : 1 });
    set(plot, { 'aria-valuenow': at, 'aria-valuetext': [clock(buckets[at].start), ...readings].join(', ') });
    fill(legend, picked !== undefined && h('span', {}, clock(buckets[at].start)),
      series.map(({ name, tone }, i) => h('span', { class: `series ${tone}` }, picked === undefined ? name : readings[i])));
  }

  const plot = h('div', {
    class: 'plot', role: 'slider', tabindex: 0, 'aria-label': title, 'aria-valuemin': 0,
    onpointermove({ clientX }) {
      const { left, width } = plot.getBoundingClientRect();
      pick(Math.floor((clientX - left) / width * buckets.length));
    },
    onpointerleave: () => pick(),
    onfocus: () => pick(picked ?? Infinity),
    onblur: () => pick(),
    onkeydown(event) {
      const step = { ArrowLeft: -1, ArrowRight: 1, Home: -Infinity, End: Infinity }[event.key];
      if (!step) return;
      event.preventDefault();
      pick((picked ?? buckets.length - 1) + step);
    },
  }, drawing);

  function show(stats) {
    ({ buckets } = stats);
    values = series.map(({ value }) => buckets.map((bucket) => value(bucket, stats.bucketSeconds)));
    const top = ceiling(Math.max(...values.flat().map((value) => value ?? 0)));
    set(plot, { 'aria-valuemax': buckets.length - 1 });
    fill(set(drawing, { viewBox: `0 0 ${buckets.length} 1` }), cursor,
      series.map(({ tone }, i) => svg('g', { class: tone }, shape(values[i].map((value) => (value ?? 0) / top)))));
    fill(scale, [top, top / 2, 0].map((value) => h('span', {}, format(value))));
    fill(times, h('span', {}, clock(buckets[0].start)), h('span', {}, 'now'));
    pick(picked);
  }

  return { show, element: h('section', { class: 'card chart' }, h('header', {}, h('h2', {}, title), legend), scale, plot, times) };
}
