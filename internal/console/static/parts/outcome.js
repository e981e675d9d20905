// How calls end.
import { badge } from './layout.js';

const outcomes = {
  success: { label: 'Success', tone: 'good' },
  tool_error: { label: 'Tool error', tone: 'bad' },
  invalid_input: { label: 'Invalid input', tone: 'warn' },
  unknown_tool: { label: 'Unknown tool', tone: 'warn' },
  denied: { label: 'Denied' },
  unavailable: { label: 'Unavailable', tone: 'bad' },
  timeout: { label: 'Timeout', tone: 'bad' },
  interrupted: { label: 'Interrupted', tone: 'bad' },
  canceled: { label: 'Canceled' },
  pending_approval: { label: 'Awaiting approval', tone: 'busy' },
  queued: { label: 'Queued', tone: 'busy' },
  running: { label: 'Running', tone: 'busy' },
};

export const outcomeOptions = Object.entries(outcomes).map(([name, { label }]) => [name, label]);

export const outcomeBadge = (outcome) => badge(outcomes[outcome].label, outcomes[outcome].tone);

export const isFinished = (call) => outcomes[call.outcome].tone !== 'busy';
