// Live updates.

/** Resolves after a time, or later if the tab is hidden by then. */
function rest(milliseconds) {
  return new Promise((resolve) => setTimeout(() => {
    if (document.hidden) document.addEventListener('visibilitychange', resolve, { once: true });
    else resolve();
  }, milliseconds));
}

/**
 * Runs `step` now and after every pause, until it returns false, is refused for good, or the signal ends.
 * `report` hears each error, and each success as undefined.
 */
export async function poll(signal, milliseconds, step, report = () => {}) {
  while (!signal.aborted) {
    try {
      const again = await step();
      report();
      if (again === false) return;
    } catch (error) {
      if (signal.aborted) return;
      report(error);
      if (error.lasting) return;
    }
    await rest(milliseconds);
  }
}

/** Returns a function whose every call ends the signal that it gave before, and gives a new one. */
export function successiveSignals(parent) {
  let current;
  return () => {
    current?.abort();
    current = new AbortController();
    return AbortSignal.any([parent, current.signal]);
  };
}
