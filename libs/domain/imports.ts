import { plural } from './text.js';
import { earlier, type Instant, later } from './time.js';

/** What became of the files in a folder or an archive. */
export interface FileCounts {
  read: number;
  /** Those that are not Kubernetes', container logs among them, and those that could not be opened. */
  passedOver: number;
  /** The first few that are packed in a way that podtrail does not read, such as xz. */
  unopened: string[];
}

/** What an import tells of. */
export interface Found {
  pods: number;
  nodes: number;
  /** The first and the last time in it, by the control plane's clock. */
  from: Instant | null;
  to: Instant | null;
  /** There may be more Pods or nodes than were counted. */
  atLeast: boolean;
  /** Some objects shared a uid, and were told apart by name. */
  scrubbed: boolean;
}

/** Two uploads are counted apart, so there is no telling how many objects they share. */
export function foundInBoth(a: Found | undefined, b: Found | undefined): Found | undefined {
  if (!a || !b) return a ?? b;
  return {
    pods: Math.max(a.pods, b.pods),
    nodes: Math.max(a.nodes, b.nodes),
    from: a.from && b.from ? earlier(a.from, b.from) : (a.from ?? b.from),
    to: a.to && b.to ? later(a.to, b.to) : (a.to ?? b.to),
    atLeast: a.atLeast || b.atLeast || a.pods * b.pods > 0 || a.nodes * b.nodes > 0,
    scrubbed: a.scrubbed || b.scrubbed,
  };
}

const toSecond = (at: Instant): string => `${at.slice(0, 19)}Z`;

export function describeFound({ pods, nodes, from, to, atLeast, scrubbed }: Found): string {
  const counted = (count: number, noun: string): string => (count === 0 ? `no ${noun}s` : plural(count, noun));
  const [first, last] = [from && toSecond(from), to && toSecond(to)];
  const span = !first ? '' : first === last ? `, at ${first}` : `, from ${first} to ${last}`;
  const found = `Found ${atLeast ? 'at least ' : ''}${counted(pods, 'Pod')} and ${counted(nodes, 'node')}${span}.`;
  return scrubbed ? `Some uids were scrubbed, so those objects are told apart by name.\n${found}` : found;
}

export function describePassedOver({ passedOver, unopened }: FileCounts): string | undefined {
  if (passedOver === 0) return undefined;
  const files = plural(passedOver, 'file');
  return unopened.length === 0
    ? `passed over ${files} that ${passedOver === 1 ? 'is' : 'are'} not Kubernetes data.`
    : `passed over ${files}. Unpack these first if they hold Kubernetes data: ${unopened.join(', ')}.`;
}
