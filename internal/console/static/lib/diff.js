// The difference between two lists of lines.

/** Past this many comparisons, the changed stretch is shown as replaced whole. */
const maxCells = 4_000_000;

const signed = (sign, lines) => lines.map((text) => ({ sign, text }));

/** Returns every line with a sign: '-' if only `before` has it, '+' if only `after` does, else ' '. */
export function diff(before, after) {
  const shorter = Math.min(before.length, after.length);
  let head = 0;
  while (head < shorter && before[head] === after[head]) head++;
  let tail = 0;
  while (tail < shorter - head && before.at(-1 - tail) === after.at(-1 - tail)) tail++;
  return [
    ...signed(' ', before.slice(0, head)),
    ...align(before.slice(head, before.length - tail), after.slice(head, after.length - tail)),
    ...signed(' ', before.slice(before.length - tail)),
  ];
}

function align(before, after) {
  const lines = [];
  let i = 0, j = 0;
  if (before.length * after.length <= maxCells) {
    const common = commonLengths(before, after);
    while (i < before.length && j < after.length) {
      if (before[i] === after[j]) {
        lines.push({ sign: ' ', text: before[i++] });
        j++;
      } else if (common[i + 1][j] >= common[i][j + 1]) {
        lines.push({ sign: '-', text: before[i++] });
      } else {
        lines.push({ sign: '+', text: after[j++] });
      }
    }
  }
  return [...lines, ...signed('-', before.slice(i)), ...signed('+', after.slice(j))];
}

/** Entry [i][j] is the length of the longest subsequence that before[i..] and after[j..] share. */
function commonLengths(before, after) {
  const table = Array.from({ length: before.length + 1 }, () => new Uint16Array(after.length + 1));
  for (let i = before.length - 1; i >= 0; i--) {
    for (let j = after.length - 1; j >= 0; j--) {
      table[i][j] = before[i] === after[j] ? table[i + 1][j + 1] + 1 : Math.max(table[i + 1][j], table[i][j + 1]);
    }
  }
  return table;
}
