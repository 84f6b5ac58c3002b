import type { Coverage } from '../../../libs/domain/coverage/model.js';
import type { Story } from '../../../libs/domain/story/responses.js';
import type { Columns } from '../../../libs/text/columns.js';
import { layOut } from '../../../libs/text/layout.js';
import { tableOf } from '../../../libs/text/table.js';
import { stampsIn, zonedFor } from '../../../libs/text/zoned.js';
import { print } from '../terminal.js';
import { chosen } from '../zone.js';

export const terminalWidth = (): number => (process.stdout.isTTY ? process.stdout.columns || 100 : Infinity);

export const storyText = (answer: { story: Story }): string => layOut(answer, terminalWidth(), chosen.zone);

export const table = <Row extends object>(columns: Columns<Row>, items: Row[]): string =>
  tableOf(columns, items, chosen.zone);

/** Other sentences of an answer, with podtrail's times in the user's zone. */
export const sentencesInZone = (text: string, answer: object): string => zonedFor(answer, chosen.zone)(text);

/** The same for text that is all podtrail's own. */
export const inZone = (text: string): string => stampsIn(sentencesInZone(text, {}), chosen.zone);

/** To three figures, since percentiles often differ by less than a second. */
export function span(seconds: number | null): string {
  if (seconds === null) return '-';
  const size = Math.abs(seconds);
  const [unit, length] = size < 120 ? ['s', 1] : size < 7200 ? ['m', 60] : size < 172_800 ? ['h', 3600] : ['d', 86_400];
  return `${Number((seconds / length).toPrecision(3))}${unit}`;
}

export function percent(share: number | null): string {
  if (share === null) return '-';
  // A share that falls short of all must not read as 100%.
  return `${Number(Math.min(share * 100, share < 1 ? 99.9 : 100).toFixed(1))}%`;
}

export function coverageNote({ complete, gaps }: Coverage, where = 'here'): string | undefined {
  if (complete) return undefined;
  if (gaps.length === 0) return 'Nothing is on record.';
  const reasons = gaps.map(({ reason, detail }) => (detail === undefined ? reason : `${reason} (${detail})`));
  return `The record has gaps ${where}: ${[...new Set(reasons)].join(', ')}.`;
}

/** The API's JSON, or the paragraphs that there are. */
export function printResponse(
  output: string | undefined,
  response: object,
  paragraphs: () => (string | undefined | false)[],
): void {
  print(output === 'json' ? JSON.stringify(response, null, 2) : paragraphs().filter(Boolean).join('\n\n'));
}
