// The rows of every table of Events that kubectl has printed. Pasting spoils the alignment, so cells are told by form.

export interface Row {
  namespace?: string;
  age?: string;
  repeats?: string;
  over?: string;
  first?: string;
  count?: string;
  reason?: string;
  /** `pod/web-0`. */
  object?: string;
  kind?: string;
  /** The Event's own, which begins with its object's. */
  name?: string;
  source?: string;
  message?: string;
}

const AGE = String.raw`<unknown>|<invalid>|(?:\d{1,4}[smhdy]){1,2}`;
const LAST_SEEN = String.raw`(?<age>${AGE})(?: \(x(?<repeats>\d{1,9}) over (?<over>${AGE})\))? +`;
const SOURCE = String.raw`(?:(?<source>\{[^}]{1,400}\}|[\w./-]+(?:, \S+)?)GAP)?`;
const SUBOBJECT = String.raw`(?:(?:spec\.|implicitly required container )\S+ +)?`;

/** By heading, in capitals and without spaces. Each pattern takes the gap after its cell. */
const CELLS = new Map([
  ['NAMESPACE', String.raw`(?:(?<namespace>[a-z\d-]{1,63}) +)?`],
  ['LASTSEEN', LAST_SEEN],
  ['AGE', LAST_SEEN],
  ['FIRSTSEEN', `(?<first>${AGE}) +`],
  ['COUNT', String.raw`(?<count>\d{1,9}) +`],
  ['TYPE', '(?:(?:Normal|Warning) +)?'],
  ['REASON', String.raw`(?<reason>[A-Za-z][\w.-]*) +`],
  ['OBJECT', String.raw`(?<object>[A-Za-z\d]+(?:/\S+)?) +`],
  ['KIND', '(?<kind>[A-Z][A-Za-z]*) +'],
  ['NAME', String.raw`(?<name>\S+) +`],
  ['SUBOBJECT', SUBOBJECT],
  ['SUBOBJECTPATH', SUBOBJECT],
  ['SOURCE', SOURCE],
  ['FROM', SOURCE],
  ['MESSAGE', '(?:(?<message>.*?) +)?'],
]);

export type Layout = (line: string) => Row | undefined;

/** Longer than any message that is kept. */
export const MAX_ROW_LENGTH = 32 * 1024;

function layoutFor(headings: readonly string[]): Layout {
  const cells = headings.map((heading) => CELLS.get(heading)).join('');
  // Only a wide gap tells a source from the first word of a message, unless the paste has no wide gaps left.
  const [aligned, squeezed] = [' {2}', ' '].map((gap) => new RegExp(`^${cells.replaceAll('GAP', gap)}$`));
  return (line) => {
    const row = line.trim().replace(/\s{2,}|\t/g, '  ');
    return (row.includes('  ') ? aligned!.exec(`${row}  `) : squeezed!.exec(`${row} `))?.groups;
  };
}

const MAX_HEADER_LENGTH = 8192;

/** The layout that a line of headings announces. */
export function layoutOf(line: string): Layout | undefined {
  if (line.length > MAX_HEADER_LENGTH || !/reason/i.test(line)) return undefined;
  const headings = line.trim().toUpperCase().replace(/ SEEN/g, 'SEEN').split(/\s+/);
  const forms = new Set(headings.map((heading) => CELLS.get(heading)));
  const hasAge = headings.includes('LASTSEEN') || headings.includes('AGE');
  const known = !forms.has(undefined) && forms.size === headings.length;
  return known && hasAge && headings.includes('MESSAGE') ? layoutFor(headings) : undefined;
}

const HEADLESS = [
  'NAMESPACE LASTSEEN TYPE REASON OBJECT SUBOBJECT SOURCE MESSAGE FIRSTSEEN COUNT NAME',
  'NAMESPACE LASTSEEN TYPE REASON OBJECT MESSAGE',
  'TYPE REASON AGE FROM MESSAGE',
].map((headings) => layoutFor(headings.split(' ')));

/** A row whose headings were left behind, as by grep. */
export function headlessRow(line: string): Row | undefined {
  if (!/(?:^|\s)(?:Normal|Warning)\s/.test(line.slice(0, 200))) return undefined;
  const [wide, usual, described] = HEADLESS.map((layout) => layout(line));
  const row = wide?.name?.match(/\.[\da-f]{12,16}$/) ? wide : usual;
  return row?.object?.includes('/') ? row : described;
}
