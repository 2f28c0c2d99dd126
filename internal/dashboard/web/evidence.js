// What a request asks a person to look at: a diff, a command or plain text.

import { h } from './dom.js';

/** @typedef {{kind: string, text: string, number?: number}} Row */

/**
 * Classifies a diff's lines. A hunk states its length, so a changed line
 * that looks like a header is not mistaken for one.
 * @param {string} text
 * @returns {Row[]}
 */
function rows(text) {
  let [old, fresh, number] = [0, 0, 0];
  let from = '';
  return text.replace(/\n$/, '').split(/\r?\n/).flatMap((line, i, lines) => {
    if ((old > 0 || fresh > 0) && /^[-+ ]/.test(line)) {
      if (line[0] !== '+') old--;
      if (line[0] === '-') return { kind: 'removed', text: line };
      fresh--;
      return { kind: line[0] === '+' ? 'added' : 'same', text: line, number: number++ };
    }
    const hunk = /^@@ -\d+(?:,(\d+))? \+(\d+)(?:,(\d+))? @@/.exec(line);
    if (hunk) {
      [old, number, fresh] = [Number(hunk[1] ?? 1), Number(hunk[2]), Number(hunk[3] ?? 1)];
      return { kind: 'hunk', text: line };
    }
    if (/^--- (a\/|\/dev\/null$)/.test(line) && /^\+\+\+ (b\/|\/dev\/null$)/.test(lines[i + 1] ?? '')) {
      from = line.slice(4).replace(/^a\//, '');
      return [];
    }
    if (!from) return { kind: line.startsWith('+ ') ? 'words.added' : 'words', text: line };
    const [before, after] = [from, line.slice(4).replace(/^b\//, '')];
    from = '';
    if (before === '/dev/null') return { kind: 'file', text: `${after} (new)` };
    return { kind: 'file', text: after === '/dev/null' ? `${before} (deleted)` : before === after ? after : `${before} → ${after}` };
  });
}

/** Shows all of the text, wrapped, so that no part of what is approved is scrolled out of view. @param {string} text */
export function evidence(text) {
  return h('div.evidence', null,
    rows(text).map((row) => h(`div.${row.kind}`, { 'data-number': row.number }, row.text || ' ')));
}
