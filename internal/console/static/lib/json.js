// JSON that keeps its digits.

/** A number that JavaScript would round or respell stays raw text, which JSON.stringify writes back as it came. */
export function parse(text) {
  return JSON.parse(text, (_, value, { source }) =>
    (typeof value === 'number' && String(value) !== source ? JSON.rawJSON(source) : value));
}

export const pretty = (value) => JSON.stringify(value, null, 2);

export const isObject = (value) => typeof value === 'object' && value !== null && !Array.isArray(value) && !JSON.isRawJSON(value);

export const isNumber = (value) => typeof value === 'number' || JSON.isRawJSON(value);

/** Follows a $ref within a document. Keys beside the reference win. */
export function resolve(node, root) {
  if (typeof node?.$ref !== 'string' || !node.$ref.startsWith('#/')) return node;
  const { $ref, ...own } = node;
  const target = $ref.split('/').slice(1).reduce((at, key) => at?.[key.replaceAll('~1', '/').replaceAll('~0', '~')], root);
  return { ...target, ...own };
}
