// Numbers and times, for people.

const threeDigits = new Intl.NumberFormat(undefined, { maximumSignificantDigits: 3 });
const timeOfDay = new Intl.DateTimeFormat(undefined, { timeStyle: 'medium', hourCycle: 'h23' });
const dayAndTime = new Intl.DateTimeFormat(undefined, { dateStyle: 'medium', timeStyle: 'medium', hourCycle: 'h23' });

export const rounded = (number) => threeDigits.format(number);

export const counted = (count, noun) => `${count.toLocaleString()} ${noun}${count === 1 ? '' : 's'}`;

export function duration(milliseconds) {
  if (milliseconds === undefined) return '–';
  const [size, unit] = [[3_600_000, 'h'], [60_000, 'min'], [1000, 's']].find(([least]) => milliseconds >= least) ?? [1, 'ms'];
  return `${rounded(milliseconds / size)} ${unit}`;
}

export const dateTime = (time) => dayAndTime.format(new Date(time));

/** Leaves out the date if it is today's. */
export function clock(time) {
  const date = new Date(time);
  return (date.toDateString() === new Date().toDateString() ? timeOfDay : dayAndTime).format(date);
}

/** Cuts a text that would swamp a table. */
export const brief = (text, length) => (text.length > length ? `${text.slice(0, length).replace(/\p{Cs}$/u, '')}…` : text);
