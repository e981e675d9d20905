// What a tool's spec says of it, in a few words.
import { badge } from './layout.js';

export function traits(tool) {
  return [
    tool.readOnly ? badge('Read-only', 'good') : badge(tool.idempotent ? 'Idempotent' : 'Side effects'),
    tool.approval && badge('Needs approval', 'warn'),
  ];
}

/** An agent's key is not told what runs a tool. */
export function runner(tool) {
  const kinds = { webhook: 'Webhook', command: 'Command', builtin: 'Built in', mcp: 'MCP', tool: 'Bound' };
  return Object.entries(kinds).find(([key]) => tool[key])?.[1];
}
