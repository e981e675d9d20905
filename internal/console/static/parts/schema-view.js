// A JSON Schema as a list of properties, for reading.
import { h } from '../lib/dom.js';
import { resolve } from '../lib/json.js';
import { badge, disclosure } from './layout.js';

const alternatives = (schema) => schema.oneOf ?? schema.anyOf ?? [];

function typeName(schema) {
  if (schema.$ref) return schema.$ref.split('/').at(-1);
  if (schema.type === 'array' && schema.items) return `array of ${typeName(schema.items)}`;
  return [schema.type ?? alternatives(schema).map(typeName)].flat().join(' or ') || 'any';
}

/** Finds the schema that has properties to list: this one, or that of its items or values. */
function listable(schema, root) {
  const resolved = resolve(schema, root);
  return [resolved, resolve(resolved.items, root), resolve(resolved.additionalProperties, root)].find((candidate) => candidate?.properties);
}

/** One named value. `describe` turns a description into content. */
export function property({ name, schema, required, note }, root, describe = (text) => text) {
  const resolved = { ...resolve(schema, root) };
  const inner = listable(schema, root);
  const literal = (value) => [' ', h('code', {}, JSON.stringify(value))];
  return h('div', { class: 'property' },
    h('div', {}, h('code', {}, name), h('span', { class: 'muted' }, typeName(schema), note && ` · ${note}`), required && badge('required')),
    h('div', {},
      resolved.description && h('p', {}, describe(resolved.description)),
      resolved.enum && h('p', { class: 'muted' }, 'One of', resolved.enum.map(literal)),
      'default' in resolved && h('p', { class: 'muted' }, 'Default', literal(resolved.default))),
    inner && disclosure('plain', 'Properties', () => properties(inner, root, describe)));
}

export function properties(schema, root, describe) {
  const { properties: all = {}, required = [] } = listable(schema, root) ?? {};
  const entries = Object.entries(all);
  return entries.length > 0 &&
    h('div', { class: 'properties' }, entries.map(([name, inner]) => property({ name, schema: inner, required: required.includes(name) }, root, describe)));
}
