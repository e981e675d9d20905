// Characters that draw nothing, pass for a space, or reorder the text around them.

// Line breaks, tabs, the plain space and the selector that colours an emoji are left alone.
const harmless = String.raw`[\t\n ]|\r\n|(?<=\p{Extended_Pictographic})\uFE0F`;
const hidden = new RegExp(String.raw`((?:(?!${harmless})[\p{Cc}\p{Cf}\p{Cs}\p{Co}\p{Z}\p{Default_Ignorable_Code_Point}\u2800]){1,1000})`, 'gu');

const hex = (code) => code.toString(16).padStart(4, '0');

/** Cuts text into pieces, of which every second one is hidden characters. */
export const splitHidden = (text) => text.split(hidden);

export const hasHidden = (text) => text.search(hidden) >= 0;

export const codePoints = (run) => Array.from(run, (character) => `U+${hex(character.codePointAt(0)).toUpperCase()}`).join(' ');

/** Spells characters as JSON escapes, so that the JSON still means the same when it is copied. */
export const escapes = (run) => run.replace(/[^]/g, (unit) => `\\u${hex(unit.charCodeAt(0))}`);

export const escapeHidden = (json) => json.replace(hidden, escapes);
