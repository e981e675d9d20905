// A tool's result. Media is offered as a file, and never rendered or fetched.
import { h } from '../lib/dom.js';
import { counted } from '../lib/format.js';
import { jsonBlock, textBlock } from './code.js';
import { badge } from './layout.js';

export function resultBlocks({ content }) {
  return content.length > 0 ? content.map(block) : h('p', { class: 'muted' }, 'The result is empty.');
}

function block(content) {
  const [[kind, value]] = Object.entries(content);
  switch (kind) {
    case 'text': return textBlock(value);
    case 'json': return jsonBlock(value);
    case 'resource': return [attachment(kind, [value.name, value.uri, value.mimeType], value.blob), value.text && textBlock(value.text)];
    default: return attachment(kind, [value.name, value.format], value.source.bytes, value.format);
  }
}

function attachment(kind, labels, base64, format) {
  const bytes = base64 && Uint8Array.from(atob(base64), (character) => character.charCodeAt(0));
  // The tool chooses the format, so only extensions that open as data are passed on.
  const extension = /^(png|jpeg|gif|webp|pdf|csv|txt|md|wav|mp3)$/.test(format) ? format : 'bin';
  return h('div', { class: 'attachment' },
    badge(kind),
    h('span', {}, [...labels, bytes && counted(bytes.length, 'byte')].filter(Boolean).join(' · ')),
    bytes && h('button', { onclick: () => save(bytes, `${kind}.${extension}`) }, 'Download'));
}

function save(bytes, name) {
  const url = URL.createObjectURL(new Blob([bytes], { type: 'application/octet-stream' }));
  h('a', { href: url, download: name }).click();
  URL.revokeObjectURL(url);
}
