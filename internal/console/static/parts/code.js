// Text and JSON from tools and models, shown exactly.
import { fill, h, reveal } from '../lib/dom.js';
import { brief, counted } from '../lib/format.js';
import { escapes } from '../lib/hidden.js';
import { pretty } from '../lib/json.js';

/** Longer text is cut until asked for, and longer JSON is not coloured. */
const comfortable = 30_000;

const token = /("(?:[^"\\]|\\.)*":?|[-\w.+]+)/;

/** Each token is its own element, which also keeps right-to-left text from moving its neighbours. */
export function highlight(json) {
  if (json.length > comfortable) return h('span', { class: 'in-order' }, reveal(json, escapes));
  return json.split(token).map((piece, i) => {
    if (i % 2 === 0) return reveal(piece, escapes);
    if (piece.endsWith(':')) return [h('span', { class: 'key' }, reveal(piece.slice(0, -1), escapes)), ':'];
    return h('span', { class: piece.startsWith('"') ? 'string' : 'literal' }, reveal(piece, escapes));
  });
}

function clipped(text, draw) {
  if (text.length <= comfortable) return h('pre', {}, draw(text));
  const block = h('pre', { tabindex: -1 }, draw(brief(text, comfortable - 1)));
  const more = h('button', {
    onclick() {
      fill(block, draw(text)).focus({ preventScroll: true });
      more.remove();
    },
  }, `Show all ${counted(text.length, 'character')}`);
  return h('div', { class: 'stack' }, block, more);
}

export const textBlock = (text) => clipped(text, reveal);

export const jsonBlock = (value) => clipped(pretty(value), highlight);

/** Never cut, because someone will act on it. */
export const wholeJsonBlock = (value) => h('pre', {}, highlight(pretty(value)));
