// Compares and merges texts. An edit is {start, end, text}: what replaces a range of the old text.

/** Above this many pairs of lines, everything between the first and last difference is one edit. */
const MAX_COMPARISONS = 4_000_000;

/** Returns the edits that turn one text into another, in order. */
export const edits = (before, after) =>
  lineEdits(before, after).map(({ start, end, text }) => narrow(before.slice(start, end), text, start));

/** Combines two descendants of `base`. Where both rewrote the same words, both lines are kept. */
export function merge(base, mine, theirs) {
  const sides = [lineEdits(base, mine), lineEdits(base, theirs)];
  const regions = [];
  for (const edit of sides.flat().sort(inOrder)) {
    const last = regions.at(-1);
    if (last && (edit.start < last.end || inOrder(edit, last) === 0)) {
      last.end = Math.max(last.end, edit.end);
      last.members.push(edit);
    } else {
      regions.push({ start: edit.start, end: edit.end, members: [edit] });
    }
  }
  const merged = regions.map(({ start, end, members }) => {
    const old = base.slice(start, end);
    const versions = sides.map((side) => apply(old, side.filter((edit) => members.includes(edit)), start));
    return { start, end, text: mergeRegion(old, ...versions) };
  });
  return apply(base, merged);
}

function mergeRegion(base, mine, theirs) {
  if (mine === base || mine === theirs) return theirs;
  if (theirs === base) return mine;
  const [first, second] = [narrow(base, theirs), narrow(base, mine)].sort(inOrder);
  if (first.end <= second.start) return apply(base, [first, second]);
  return theirs + (/[^\n]$/.test(theirs) && mine ? '\n' : '') + mine;
}

const inOrder = (a, b) => a.start - b.start || a.end - b.end;

const apply = (text, list, origin = 0) =>
  list.reduceRight((all, edit) => all.slice(0, edit.start - origin) + edit.text + all.slice(edit.end - origin), text);

/** Returns the one smallest edit between two texts. It never splits a surrogate pair. */
function narrow(before, after, origin = 0) {
  const [head, removed, added] = trim([...before], [...after]).map((part) => part.join(''));
  return { start: origin + head.length, end: origin + head.length + removed.length, text: added };
}

/** Returns what two arrays start with, and what each has between that and their common end. */
function trim(a, b) {
  const most = Math.min(a.length, b.length);
  let head = 0;
  let tail = 0;
  while (head < most && a[head] === b[head]) head++;
  while (head + tail < most && a.at(-1 - tail) === b.at(-1 - tail)) tail++;
  return [a.slice(0, head), a.slice(head, a.length - tail), b.slice(head, b.length - tail)];
}

/** Returns edits of whole lines, around a longest common subsequence. */
function lineEdits(before, after) {
  const [head, a, b] = trim(...[before, after].map((text) => text.match(/[^\n]*\n|[^\n]+/g) ?? []));
  let at = head.join('').length;
  if (a.length * b.length > MAX_COMPARISONS) return [{ start: at, end: at + a.join('').length, text: b.join('') }];

  const common = Array.from({ length: a.length + 1 }, () => new Uint16Array(b.length + 1));
  for (let i = a.length - 1; i >= 0; i--) {
    for (let j = b.length - 1; j >= 0; j--) {
      common[i][j] = a[i] === b[j] ? common[i + 1][j + 1] + 1 : Math.max(common[i + 1][j], common[i][j + 1]);
    }
  }
  const found = [];
  for (let i = 0, j = 0; i < a.length || j < b.length; ) {
    if (a[i] === b[j]) {
      at += a[i++].length;
      j++;
      continue;
    }
    if (found.at(-1)?.end !== at) found.push({ start: at, end: at, text: '' });
    if (j === b.length || (i < a.length && common[i + 1][j] >= common[i][j + 1])) {
      at += a[i++].length;
      found.at(-1).end = at;
    } else {
      found.at(-1).text += b[j++];
    }
  }
  return found;
}
