// A tool as each provider's model is given it.
import { get } from '../lib/api.js';
import { h } from '../lib/dom.js';
import { successiveSignals } from '../lib/poll.js';
import { jsonBlock } from '../parts/code.js';
import { field, select } from '../parts/layout.js';
import { load, notice } from '../parts/states.js';

const formats = [
  { id: 'anthropic', label: 'Anthropic', hasStrict: true },
  { id: 'bedrock', label: 'Bedrock', hasStrict: true },
  { id: 'openai', label: 'OpenAI Chat Completions', hasStrict: true },
  { id: 'openai-responses', label: 'OpenAI Responses', hasStrict: true },
  { id: 'gemini', label: 'Gemini' },
  { id: 'strands', label: 'Strands' },
  { id: 'mcp', label: 'MCP' },
];

export function providersTab({ name, signal }) {
  const format = select(formats.map(({ id, label }) => [id, label]), undefined, { onchange: show });
  const strict = h('input', { type: 'checkbox', onchange: show });
  const view = h('div', { class: 'stack' });
  const nextView = successiveSignals(signal);

  function show() {
    const { id, hasStrict } = formats[format.selectedIndex];
    const viewing = nextView();
    strict.disabled = !hasStrict;
    load(view, viewing, async () => {
      const { tools, warnings } = await get('v1/tools', { name, format: id, strict: hasStrict && strict.checked }, viewing);
      return [warnings.length > 0 ? warnings.map((warning) => notice('warn', warning)) : notice('good', 'No warnings for this format.'), jsonBlock(tools)];
    });
  }

  show();
  return h('div', { class: 'card' }, h('div', { class: 'row bottom' }, field('Format', format), h('label', { class: 'check' }, strict, 'Strict mode')), view);
}
