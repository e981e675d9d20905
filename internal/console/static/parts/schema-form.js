// A form for a JSON Schema. It checks only what it needs to build JSON: the gateway is the judge.
//
// A control has an `element`, `read()`, which gives undefined when it is left empty,
// and `write(value)`, which returns false if the control cannot hold that value.
import { h } from '../lib/dom.js';
import { escapeHidden } from '../lib/hidden.js';
import { isNumber, isObject, parse, pretty, resolve } from '../lib/json.js';
import { field, select } from './layout.js';

/** Deeper objects are typed as JSON, which also ends a schema that refers to itself. */
const maxDepth = 2;

export const schemaForm = (schema) => group(resolve(schema, schema), schema, 0, true);

/** Parses what a person typed, and names the place if it is wrong. */
export function parseTyped(text, name) {
  try {
    return parse(text);
  } catch (cause) {
    throw new Error(`${name} is not valid JSON: ${cause.message}`, { cause });
  }
}

function group(schema, root, depth, required) {
  const controls = new Map(Object.entries(schema.properties ?? {}).map(([name, property]) =>
    [name, labelled(name, withoutNull(property, root), root, depth, schema.required?.includes(name))]));
  return {
    element: h('div', { class: 'stack' }, [...controls.values()].map(({ element }) => element)),
    read() {
      const entries = [...controls].map(([name, control]) => [name, control.read()]).filter(([, value]) => value !== undefined);
      return entries.length > 0 || required ? Object.fromEntries(entries) : undefined;
    },
    write(value) {
      if (value !== undefined && !isObject(value)) return false;
      const given = new Map(Object.entries(value ?? {}));
      if (value && given.size === 0 && !required) return false;
      return [...given.keys()].every((name) => controls.has(name)) && [...controls].every(([name, control]) => control.write(given.get(name)));
    },
  };
}

/** Generated schemas often write an optional value as "this or null". Its field is that of "this". */
function withoutNull(property, root) {
  const schema = { ...resolve(property, root) };
  const options = (schema.anyOf ?? schema.oneOf ?? [schema.type].flat().map((type) => ({ type }))).filter(({ type }) => type !== 'null');
  return options.length === 1 ? { ...schema, ...resolve(options[0], root) } : schema;
}

function labelled(name, schema, root, depth, required) {
  const label = [h('code', {}, name), h('span', { class: 'muted' }, ' ', [schema.type ?? 'JSON'].flat().join(' or '), required && ', required')];
  if (schema.type === 'object' && schema.properties && depth < maxDepth) {
    const inner = group(schema, root, depth + 1, required);
    return { ...inner, element: h('fieldset', { class: 'nested' }, h('legend', {}, label), schema.description && h('small', {}, schema.description), inner.element) };
  }
  const control = controlFor(name, schema);
  const hint = [schema.description, 'default' in schema && `Default: ${JSON.stringify(schema.default)}`].filter(Boolean).join(' ');
  return { ...control, element: field(label, control.element, hint) };
}

function controlFor(name, { type, enum: choices }) {
  if (choices || type === 'boolean') return choice(choices ?? [true, false]);
  if (type === 'string') return typed(h('textarea', { rows: 1 }), (text) => text, (value) => typeof value === 'string' && value);
  if (type === 'integer' || type === 'number') {
    // type="number" would pass the digits through a float.
    return typed(h('input', { autocomplete: 'off' }), (text) => number(text, name), (value) => isNumber(value) && JSON.stringify(value));
  }
  const placeholder = { array: '[ … ]', object: '{ … }' }[type] ?? 'Any JSON value';
  return typed(h('textarea', { rows: 1, class: 'mono', spellcheck: 'false', placeholder }), (text) => parseTyped(text, name), (value) => escapeHidden(pretty(value)));
}

function number(text, name) {
  if (!/^-?(0|[1-9]\d*)(\.\d+)?(e[-+]?\d+)?$/i.test(text.trim())) throw new Error(`${name} must be a number, such as 12 or 0.5.`);
  return parse(text);
}

function typed(element, fromText, toText) {
  return {
    element,
    read: () => (element.value === '' ? undefined : fromText(element.value)),
    write(value) {
      const text = value === undefined ? '' : toText(value);
      element.value = text || '';
      // An empty string would read as absent, and a text area rewrites carriage returns.
      return value === undefined || (text !== '' && element.value === text);
    },
  };
}

function choice(values) {
  const texts = values.map((value) => JSON.stringify(value));
  const element = select([['', 'Not set'], ...values.map((value, i) => [texts[i], (typeof value === 'string' && value) || texts[i]])]);
  return {
    element,
    read: () => values[element.selectedIndex - 1],
    write(value) {
      element.selectedIndex = texts.indexOf(JSON.stringify(value)) + 1;
      return value === undefined || element.selectedIndex > 0;
    },
  };
}
