import type { Story, StoryLine } from '../domain/story/responses.js';
import { wallTimeOf, type Zone } from './zone.js';
import { type Zoned, zonedFor } from './zoned.js';

/** Breaks between words. A word that is too long, such as a name, stays whole. */
function wrapped(text: string, width: number): string[] {
  const lines: string[] = [];
  for (const word of text.split(' ')) {
    const last = lines.at(-1);
    if (last !== undefined && last.length + word.length < width) lines[lines.length - 1] = `${last} ${word}`;
    else lines.push(word);
  }
  return lines;
}

function hanging(lead: string, text: string, width: number): string[] {
  return wrapped(text, Math.max(30, width - lead.length)).map(
    (row, index) => (index ? ' '.repeat(lead.length) : lead) + row,
  );
}

function timeline(lines: readonly StoryLine[], width: number, zoned: Zoned, zone: Zone | undefined): string[] {
  let day = '';
  const rows = lines.flatMap(({ at, estimated, text }) => {
    const wall = at ? wallTimeOf(at, zone) : undefined;
    // A change of the clocks gets a heading too.
    const own = wall ? `${wall.date} ${wall.offset}` : day;
    const named = zone && zone.name !== wall?.offset ? ` (${zone.name})` : '';
    const heading = own === day ? [] : [day ? own : `Timeline, ${own}${named}`];
    day = own;
    return [
      ...heading,
      ...hanging(` ${estimated ? '~' : ' '}${wall?.clock ?? ' '.repeat(8)}  `, zoned(text, at), width),
    ];
  });
  if (rows.length > 0 && !day) rows.unshift('Timeline, with no times on record');
  return lines.some(({ estimated }) => estimated) ? [...rows, ' ~ marks an estimated time.'] : rows;
}

/** The headline, the sections beside their titles, and the timeline. */
export function layOut(answer: { story: Story }, width: number, zone?: Zone): string {
  const [{ headline, sections }, zoned] = [answer.story, zonedFor(answer, zone)];
  const told = sections.filter(({ topic }) => topic !== 'timeline');
  const margin = Math.max(0, ...told.map(({ title }) => title.length)) + 2;
  const body = told.flatMap(({ title, lines }) =>
    lines.flatMap(({ text, detail }, index) =>
      hanging((index ? '' : title).padEnd(margin) + (detail ? '- ' : ''), zoned(text), width),
    ),
  );
  const steps = sections.find(({ topic }) => topic === 'timeline')?.lines ?? [];
  return [wrapped(zoned(headline), width), body, timeline(steps, width, zoned, zone)]
    .filter((rows) => rows.length > 0)
    .map((rows) => rows.join('\n'))
    .join('\n\n');
}
