// What a page shows while it loads, when it has nothing, and when something fails.
import { fill, h, onChange } from '../lib/dom.js';
import { poll } from '../lib/poll.js';

export const notice = (tone, ...content) => h('div', { class: `notice ${tone}`, role: tone === 'bad' ? 'alert' : null }, content);

export const empty = (title, advice) => h('div', { class: 'empty' }, h('strong', {}, title), h('p', {}, advice));

export const loading = () => h('div', { class: 'loading', role: 'status' }, 'Loading…');

/** Fills an element with what `draw` resolves to, or with its error and a way to try again. */
export function load(element, signal, draw) {
  fill(element, loading());
  draw().catch((error) => notice('bad', h('span', {}, error.message), h('button', { onclick: () => load(element, signal, draw) }, 'Try again')))
    .then((content) => signal.aborted || fill(element, content));
  return element;
}

/** Polls, and returns an element that says so until the first answer, and whenever the data is stale. */
export function live(signal, milliseconds, step) {
  const status = fill(slot(), loading());
  const show = onChange(status, (message) => message && notice('bad', message));
  poll(signal, milliseconds, step, (error) => show(error ? `${error.message}${error.lasting ? '' : ' Trying again…'}` : null));
  return status;
}

/** Makes an event handler that runs one action at a time, and shows its failure in `slot`. */
export function action(slot, run) {
  let busy = false;
  return async (event) => {
    event.preventDefault();
    if (busy) return;
    // Disabling the control instead would drop the keyboard's focus.
    const control = event.currentTarget;
    busy = true;
    control.ariaBusy = 'true';
    fill(slot);
    try {
      await run();
    } catch (error) {
      fill(slot, notice('bad', error.message));
    }
    busy = false;
    control.ariaBusy = null;
  };
}

export const slot = () => h('div', { class: 'slot' });
