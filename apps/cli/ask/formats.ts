import { printable } from '../../../libs/domain/text.js';
import type { Columns, ListName } from '../../../libs/text/columns.js';
import { tablePages } from '../../../libs/text/table.js';
import { type ResponseSchemas, columnsOf, readGenerated } from '../../api/describe/responses.js';
import { type Covered, type FileFormat, SavedList } from '../../api/saved-list.js';
import { chosen } from '../zone.js';

/** Gives the text of one page after another, already safe for a terminal. */
export type Format = (page: Covered & { items: object[] }, first: boolean, last: boolean) => string;

export function pagedTable(columns: Columns<never>): Format {
  const linesOf = tablePages(columns, chosen.zone);
  return ({ items }, first) =>
    linesOf(items, first)
      .map((row) => `${row}\n`)
      .join('');
}

/** One answer of the API's form that holds every page. */
export const json: Format = ({ items, ...rest }, first, last) => {
  const rows = items.map(
    (item, index) =>
      `${first && index === 0 ? '' : ','}\n    ${JSON.stringify(item, null, 2).replaceAll('\n', '\n    ')}`,
  );
  return printable(
    `${first ? '{\n  "items": [' : ''}${rows.join('')}${last ? `\n  ],${JSON.stringify(rest, null, 2).slice(1)}\n` : ''}`,
  );
};

/** The same file as the API gives. */
export function saved(format: FileFormat, name: ListName | 'usageStats'): Format {
  const schemas = format === 'csv' && (JSON.parse(readGenerated('responses.json')) as ResponseSchemas);
  const file = new SavedList(format, schemas ? columnsOf(schemas, { name, rows: 'items' }) : []);
  return (page, _first, last) =>
    `${file.page(page, page.items)}${last ? file.end() : ''}`.split('\r\n').map(printable).join('\r\n');
}
