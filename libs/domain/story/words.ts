import { UNDATED } from '../coverage/model.js';
import type { Resources } from '../observation.js';
import type { Instant } from '../time.js';
import type { StoryLine, StoryLink, StorySection, StoryTopic } from './responses.js';

/** Words, and the things that they name. */
export interface Phrase {
  text: string;
  links: StoryLink[];
}

/** What is absent says nothing, so that a part can be written as `condition && words`. */
export type Part = Phrase | string | number | false | null | undefined;

const MAX_QUOTE_LENGTH = 400;
const MAX_NAMED = 5;

function phraseOf(part: Part): Phrase {
  if (typeof part === 'object' && part) return part;
  if (typeof part === 'number') return { text: part.toLocaleString('en-US'), links: [] };
  // Cluster text must not start a line of its own.
  return { text: (part || '').replace(/[\t-\r\u0085\u2028\u2029]+/g, ' '), links: [] };
}

export function joined(parts: readonly Part[], separator = ''): Phrase {
  const phrases = parts.map(phraseOf).filter(({ text }) => text);
  return { text: phrases.map(({ text }) => text).join(separator), links: phrases.flatMap(({ links }) => links) };
}

export function say(words: TemplateStringsArray, ...parts: Part[]): Phrase {
  return joined(words.flatMap((text, index) => [text, parts[index]]));
}

export function link(type: StoryLink['type'], id: string, name: string): Phrase {
  const { text } = phraseOf(name);
  return { text, links: [{ type, id, text }] };
}

export const nodeLink = (name: string): Phrase => link('node', name, name);

/** "a, b and c", or the first few and how many more there are of `total`. */
export function listed(parts: readonly Part[], total = parts.length): Phrase {
  const named = parts.slice(0, MAX_NAMED);
  const all = total > named.length ? [...named, say`${total - named.length} more`] : named;
  return joined([joined(all.slice(0, -1), ', '), all.at(-1)], ' and ');
}

/** Keeps both ends, since an error that wraps another has its cause last. */
export function clipped(text: string): string {
  const characters = [...text.trim()];
  if (characters.length <= MAX_QUOTE_LENGTH) return text.trim();
  return `${characters.slice(0, MAX_QUOTE_LENGTH / 2).join('')}…${characters.slice(-MAX_QUOTE_LENGTH / 2).join('')}`;
}

/** A time of day that stands as a word, as `timed` and `dated` write it. */
export const CLOCK = /(?<![\w:.-])\d\d:\d\d:\d\d(?!\w|[:.]\d)/;

/**
 * A reader puts podtrail's times into its own zone, so the cluster's must be told from them. Straight quotation marks
 * cannot do that, since the cluster's messages are full of them.
 */
const fenced = (text: string): string | undefined => (CLOCK.test(text) ? `“${text.replace(/[“”]/g, '"')}”` : undefined);

export const quoted = (text: string): string => fenced(clipped(text)) ?? `"${clipped(text)}"`;

/** The cluster's words, where the sentence needs no quotation marks. */
export const repeated = (text: string): string => fenced(clipped(text)) ?? clipped(text);

/** Only for a phrase that starts with podtrail's own words. */
export function capital({ text, links }: Phrase): Phrase {
  return { text: text.charAt(0).toUpperCase() + text.slice(1), links };
}

export function stopped({ text, links }: Phrase): Phrase {
  return { text: /[.!?:]$|[.!?]["”]$|\.\)$/.test(text) ? text : `${text}.`, links };
}

export function line(part: Part, more: Partial<Pick<StoryLine, 'at' | 'estimated' | 'detail'>> = {}): StoryLine {
  const { text, links } = stopped(phraseOf(part));
  const distinct = new Map(links.map((each) => [`${each.type} ${each.id}`, each]));
  const undated = more.at === UNDATED && { at: null, estimated: false };
  return { text, at: null, estimated: false, detail: false, ...more, ...undated, links: [...distinct.values()] };
}

export const detail = (part: Part): StoryLine => line(part, { detail: true });

/** No section, if no line has anything to say. */
export function section(topic: StoryTopic, title: string, parts: readonly (StoryLine | Part)[]): StorySection[] {
  const lines = parts
    .map((part) => (typeof part === 'object' && part && 'detail' in part ? part : phraseOf(part).text && line(part)))
    .filter((each) => each !== '');
  return lines.length > 0 ? [{ topic, title, lines }] : [];
}

/** Keeps both ends of a long list. `skipped` were left out of its middle before. */
export function shortened(lines: readonly StoryLine[], most: number, skipped = 0): StoryLine[] {
  if (lines.length <= most) return [...lines];
  const [head, tail] = [Math.floor(most / 3), most - Math.floor(most / 3) - 1];
  return [
    ...lines.slice(0, head),
    line(say`(${lines.length + skipped - head - tail} more left out.)`),
    ...lines.slice(-tail),
  ];
}

const UNITS = [
  ['d', 86_400],
  ['h', 3600],
  ['m', 60],
  ['s', 1],
] as const;

/** In the two largest units, as kubectl has it. Objects are dated to the second, so nothing finer is claimed. */
export function lasting(seconds: number): string {
  if (seconds < 1) return '<1s';
  const whole = Math.round(seconds);
  const index = UNITS.findIndex(([, size]) => whole >= size);
  const [[unit, size], next] = [UNITS[index]!, UNITS[index + 1]];
  const rest = next ? Math.floor((whole % size) / next[1]) : 0;
  return `${Math.floor(whole / size)}${unit}${rest ? `${rest}${next?.[0]}` : ''}`;
}

export const dated = (at: Instant): string =>
  at === UNDATED ? 'a time not on record' : `${at.slice(0, 10)} ${at.slice(11, 19)} UTC`;

/** Without the date, if `beside` has the same. */
export function timed(at: Instant, beside: Instant): string {
  return at.slice(0, 10) === beside.slice(0, 10) ? at.slice(11, 19) : dated(at);
}

export const isLaterSecond = (a: Instant, b: Instant): boolean => a.slice(0, 19) > b.slice(0, 19);

export const isBytes = (resource: string): boolean => /^(memory|ephemeral-storage|hugepages-)/.test(resource);

export function amount(resource: string, value: number): string {
  if (resource === 'cpu' && !Number.isInteger(value)) return `${Math.round(value * 1000)}m`;
  if (!isBytes(resource)) return String(value);
  const power = Math.min(4, Math.floor(Math.log2(Math.max(1, value)) / 10));
  return `${Number((value / 1024 ** power).toFixed(1))}${['', 'Ki', 'Mi', 'Gi', 'Ti'][power]}`;
}

export function amounts(resources: Resources): string[] {
  return Object.entries(resources).map(([resource, value]) => `${amount(resource, value)} ${resource}`);
}
