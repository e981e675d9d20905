// The API reference, drawn from the gateway's own contract.
import { get } from '../lib/api.js';
import { fill, h } from '../lib/dom.js';
import { resolve } from '../lib/json.js';
import { jsonBlock, textBlock } from '../parts/code.js';
import { badge, disclosure, heading } from '../parts/layout.js';
import { properties, property } from '../parts/schema-view.js';
import { empty, load } from '../parts/states.js';

const methodTones = { get: 'busy', post: 'good', put: 'warn', delete: 'bad' };

/** The contract's descriptions use only `code` and **bold**. */
function prose(text) {
  return text.split(/(`[^`]+`|\*\*[^*]+\*\*)/).map((piece, i) => {
    if (i % 2 === 0) return piece;
    return piece.startsWith('`') ? h('code', {}, piece.slice(1, -1)) : h('strong', {}, piece.slice(2, -2));
  });
}

const paragraphs = (text = '') => text.split('\n\n').filter(Boolean).map((paragraph) => h('p', { class: 'prose' }, prose(paragraph)));

export function referencePage({ signal }) {
  const box = h('input', { type: 'search', class: 'search', placeholder: 'Filter by path or summary', 'aria-label': 'Filter operations' });
  const content = load(h('div', { class: 'stack' }), signal, async () => {
    const contract = await get('openapi.json', {}, signal);
    const operations = operationsOf(contract);
    const list = h('div', { class: 'stack' });
    const show = () => {
      const typed = box.value.trim().toLowerCase();
      const found = operations.filter(({ method, path, summary }) => `${method} ${path} ${summary}`.toLowerCase().includes(typed));
      fill(list, !typed && paragraphs(contract.info.description),
        found.length > 0 ? contract.tags.map((tag) => tagSection(tag, found, contract)) : empty('No operation matches', 'Try part of a path.'));
    };
    box.addEventListener('input', show);
    show();
    return list;
  });
  return [heading('API reference', ['The contract is also served as ', h('a', { href: '../openapi.yaml' }, 'YAML'), ' and ', h('a', { href: '../openapi.json' }, 'JSON'), '.'], box), content];
}

function operationsOf(contract) {
  return Object.entries(contract.paths).flatMap(([path, item]) => Object.keys(item).filter((key) => key in methodTones).map((method) => ({
    ...item[method], method, path,
    parameters: [...item.parameters ?? [], ...item[method].parameters ?? []].map((parameter) => resolve(parameter, contract)),
  })));
}

function tagSection(tag, operations, contract) {
  const own = operations.filter(({ tags }) => tags.includes(tag.name));
  return own.length > 0 && h('section', { class: 'stack tag' },
    h('div', {}, h('h2', {}, tag.name), h('p', { class: 'muted' }, tag.description)),
    h('div', { class: 'card flush' }, own.map((operation) => disclosure('operation',
      [badge(operation.method.toUpperCase(), methodTones[operation.method]), h('code', {}, operation.path), h('span', { class: 'muted' }, operation.summary)],
      () => operationDetail(operation, contract)))));
}

function operationDetail(operation, contract) {
  const { description, security, parameters, requestBody, responses } = operation;
  return [
    paragraphs(description),
    h('div', { class: 'row' }, security ? badge('Needs no key') : [h('span', { class: 'muted' }, 'Roles'), operation['x-roles'].map((role) => badge(role))]),
    parameters.length > 0 && [h('h3', {}, 'Parameters'), named(parameters, contract)],
    requestBody && [h('h3', {}, 'Request body'), bodies(resolve(requestBody, contract), contract)],
    h('h3', {}, 'Responses'),
    Object.entries(responses).map(([status, declared]) => {
      const response = resolve(declared, contract);
      const headers = Object.entries(response.headers ?? {}).map(([name, header]) => ({ ...resolve(header, contract), name, in: 'header' }));
      return disclosure('plain', [badge(status, status < '400' ? 'good' : ''), ' ', prose(response.description)], () =>
        [headers.length > 0 && named(headers, contract), bodies(response, contract)]);
    }),
  ];
}

/** Lists parameters or headers. */
function named(values, contract) {
  return h('div', { class: 'properties' }, values.map(({ name, schema, required, description, in: note }) =>
    property({ name, required, note, schema: { ...schema, description } }, contract, prose)));
}

function bodies({ content }, contract) {
  if (!content) return h('p', { class: 'muted' }, 'No body.');
  return Object.entries(content).map(([type, media]) => {
    const schema = resolve(media.schema ?? {}, contract);
    const examples = media.examples ? Object.values(media.examples).map(({ value }) => value) : [media.example ?? schema.examples ?? []].flat();
    return [
      h('p', {}, badge(type), ' ', prose(schema.description ?? '')),
      properties(schema, contract, prose),
      schema.oneOf && named(schema.oneOf.map((option, i) => ({ name: i === 0 ? 'either' : 'or', schema: option, description: resolve(option, contract).description })), contract),
      examples.map((example) => (typeof example === 'string' ? textBlock(example) : jsonBlock(example))),
    ];
  });
}
