// Addresses inside the console, which live in the fragment: #/tools/calc?tab=try

const roles = {
  overview: ['admin', 'metrics'],
  tools: ['admin', 'agent'],
  calls: ['admin', 'agent', 'approver'],
  approvals: ['admin', 'approver'],
  reference: ['admin', 'agent', 'approver', 'metrics'],
};

export const mayOpen = (identity, section) => roles[section].includes(identity.role);

/** Writes a query with its question mark, leaving out what is empty. */
export function queryString(query = {}) {
  const text = String(new URLSearchParams(Object.entries(query).filter(([, value]) => value)));
  return text && `?${text}`;
}

export const href = (path, query) => `#/${path.join('/')}${queryString(query)}`;

export function currentRoute() {
  const [, path, query] = location.hash.match(/^#?([^?]*)(.*)$/);
  // Names and ids go on into the paths of requests, so nothing else may pass for one.
  return { path: path.split('/').filter((part) => /^[\w-]+$/.test(part)), query: Object.fromEntries(new URLSearchParams(query)) };
}

/** Keeps a page's state in its address, without showing the page anew. */
export function remember(query) {
  history.replaceState(null, '', href(currentRoute().path, query));
}
