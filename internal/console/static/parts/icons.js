// The logo and the navigation's icons.
import { h, svg } from '../lib/dom.js';

const paths = {
  overview: 'M3 3v14h14M7 13V9M11 13V5M15 13v-3',
  tools: 'M10 2.5 16.5 6v8L10 17.5 3.5 14V6zM3.5 6 10 9.7 16.5 6M10 9.7v7.8',
  calls: 'M2 10h3.5L8 4l4 12 2.5-6H18',
  approvals: 'M10 2.5 16 5v5c0 3.5-2.5 6.2-6 7.5C6.5 16.2 4 13.5 4 10V5zM7.5 10l1.8 1.8 3.4-3.6',
  reference: 'M6.5 6 2.5 10l4 4M13.5 6l4 4-4 4M11.2 4 8.8 16',
};

export const icon = (name) => svg('svg', { class: 'icon', viewBox: '0 0 20 20', 'aria-hidden': 'true' }, svg('path', { d: paths[name] }));

export const brand = () => h('div', { class: 'brand' }, h('img', { src: 'logo.svg', alt: '', width: 26, height: 26 }), 'Tool Gateway');
