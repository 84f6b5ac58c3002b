import { say } from '../domain/story/words.js';
import { printable } from '../domain/text.js';
import type { Cell, Columns } from './columns.js';
import type { Zone } from './zone.js';
import { stampsIn, zonedFor } from './zoned.js';

const IS_TIME = /^[\d-]{10}T[\d:.]+Z$/;

const cellText = (cell: Cell): string => printable(say`${String(cell ?? '')}`.text) || '<none>';

/** Gives the lines of one page after another. A later page can widen a column, but nothing is held back to find out. */
export function tablePages(columns: Columns<never>, zone?: Zone): (items: object[], first: boolean) => string[] {
  // The one column of any length goes last.
  const { MESSAGE, ...others } = columns as Columns<object>;
  const ordered = Object.entries({ ...others, ...(MESSAGE && { MESSAGE }) });
  let widths = ordered.map(() => 0);
  return (items, first) => {
    const rows = items.map((item) => {
      const zoned = zonedFor(item, zone);
      const cells = ordered.map(([, read]) => cellText(read(item)));
      return cells.map((cell) => (IS_TIME.test(cell) ? stampsIn(cell, zone) : zoned(cell)));
    });
    if (first && rows.length > 0) rows.unshift(ordered.map(([heading]) => heading));
    widths = widths.map((width, index) => Math.max(width, ...rows.map((row) => row[index]!.length)));
    return rows.map((row) =>
      row
        .map((cell, index) => cell.padEnd(widths[index]!))
        .join('   ')
        .trimEnd(),
    );
  };
}

export function tableOf<Row extends object>(columns: Columns<Row>, items: Row[], zone?: Zone): string {
  return tablePages(columns, zone)(items, true).join('\n');
}
