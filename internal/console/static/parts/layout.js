// Small pieces that every page is made of.
import { fill, h, set } from '../lib/dom.js';

export function heading(title, subtitle, ...controls) {
  return h('div', { class: 'heading' },
    h('div', {}, h('h1', {}, title), subtitle && h('p', {}, subtitle)),
    controls.length > 0 && h('div', { class: 'row' }, controls));
}

export const backLink = (target, title) => h('a', { class: 'back', href: target }, `← ${title}`);

export const card = (title, ...content) => h('section', { class: 'card' }, h('h2', {}, title), content);

export const badge = (text, tone = '') => h('span', { class: `badge ${tone}` }, text);

/** A list of [name, value] pairs. Those without a value are left out. */
export function facts(pairs) {
  return h('dl', { class: 'facts' }, pairs.filter(([, value]) => value).map(([name, value]) => h('div', {}, h('dt', {}, name), h('dd', {}, value))));
}

export function table(className, columns, body) {
  return h('table', { class: className }, h('thead', {}, h('tr', {}, columns.map((name) => h('th', { scope: 'col' }, name)))), body);
}

/** Labels a control, and describes it with a hint. */
export function field(label, control, hint) {
  const id = `field-${crypto.getRandomValues(new Uint32Array(2)).join('-')}`;
  return h('div', { class: 'field' },
    h('label', { for: id }, label),
    set(control, { id, 'aria-describedby': hint && `${id}-hint` }),
    hint && h('small', { id: `${id}-hint` }, hint));
}

/** Options are [value, label] pairs. */
export function select(options, chosen, attributes) {
  return h('select', attributes, options.map(([value, label]) => h('option', { value, selected: value === chosen }, label)));
}

/** Buttons of which one is pressed. `choose` may refuse a change by returning false. */
export function switcher(className, label, options, chosen, choose) {
  const buttons = options.map(([value, text]) => h('button', {
    type: 'button',
    'aria-pressed': String(value === chosen),
    onclick({ currentTarget }) {
      if (currentTarget.ariaPressed === 'true' || choose(value) === false) return;
      for (const button of buttons) button.ariaPressed = String(button === currentTarget);
    },
  }, text));
  return h('div', { class: className, role: 'group', 'aria-label': label }, buttons);
}

/** Draws its content when it is first opened. */
export function disclosure(className, summary, draw) {
  const content = h('div', { class: 'stack' });
  const details = h('details', { class: className }, h('summary', {}, summary), content);
  details.addEventListener('toggle', () => fill(content, draw()), { once: true });
  return details;
}
