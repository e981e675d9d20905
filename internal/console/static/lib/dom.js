// Builds the page. Every string becomes a text node, with its hidden characters spelled out.
import { codePoints, splitHidden } from './hidden.js';

/** Past this many marks in one text, the rest are spelled out without an element each. */
const maxMarks = 1000;

export function reveal(text, spell = codePoints) {
  const pieces = splitHidden(text);
  const marked = pieces.slice(0, 2 * maxMarks).map((piece, i) => (i % 2 ? h('mark', { title: 'Invisible characters' }, spell(piece)) : piece));
  const rest = pieces.slice(2 * maxMarks).map((piece, i) => (i % 2 ? spell(piece) : piece)).join('');
  return [...marked, rest].filter(Boolean).map((piece) => (piece instanceof Node ? piece : new Text(piece)));
}

/** Replaces an element's children. Lists are flattened, and false, null and undefined are skipped. */
export function fill(element, ...children) {
  const fragment = new DocumentFragment();
  for (const child of children.flat(Infinity)) {
    if (child instanceof Node) fragment.append(child);
    else if (child !== false && child != null) fragment.append(...reveal(String(child)));
  }
  element.replaceChildren(fragment);
  return element;
}

export function set(element, attributes) {
  for (const [name, value] of Object.entries(attributes)) {
    if (typeof value === 'function') element.addEventListener(name.slice('on'.length), value);
    else if (value !== false && value != null) element.setAttribute(name, value === true ? '' : value);
  }
  return element;
}

export const h = (tag, attributes = {}, ...children) => fill(set(document.createElement(tag), attributes), children);

export const svg = (tag, attributes = {}, ...children) =>
  fill(set(document.createElementNS('http://www.w3.org/2000/svg', tag), attributes), children);

/** Returns a function that redraws an element only when given new data, so that focus and selection survive polling. */
export function onChange(element, draw) {
  let drawn;
  return (data) => {
    const text = JSON.stringify(data);
    if (text !== drawn) fill(element, draw(data));
    drawn = text;
  };
}
