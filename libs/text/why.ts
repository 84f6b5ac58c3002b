import type { Askers } from '../client/api.js';
import { PodtrailError } from '../domain/errors.js';
import { MAX_PAGE_SIZE, type PodRef, type Window } from '../domain/responses.js';
import type { Lookup, LookupMatch, Story } from '../domain/story/responses.js';
import { readingsOf, targetOf } from '../domain/story/target.js';
import { say } from '../domain/story/words.js';
import type { Zone } from './zone.js';

export type StorySource = Pick<Askers, 'lookup' | 'podStory' | 'groupStory' | 'workloadStory' | 'nodeStory'>;

export interface WhyQuery extends Window {
  target: string;
  cluster?: string;
  namespace?: string;
}

/** How a remedy names things to whoever asked: flags and commands, or arguments and tools. */
export interface Terms {
  argument(name: string): string;
  podList: string;
  /** Why only a Pod will do, and what to do about it. */
  onlyForPods: string;
}

/** What a target stands for. */
export interface Told {
  /** One, but for a name of which several clusters or namespaces have only traces. */
  responses: { story: Story }[];
  /** What else has that name, as a paragraph. */
  others?: string;
}

/** For each, the arguments that ask for it and nothing else. */
function choices(matches: readonly LookupMatch[], terms: Terms): string {
  const several = new Set(matches.map(({ cluster }) => cluster)).size > 1;
  const rows = matches.map((match) => {
    const twin = matches.some(
      (other) => other !== match && other.cluster === match.cluster && targetOf(other) === targetOf(match),
    );
    const cluster = several && ` ${terms.argument('cluster')} ${match.cluster}`;
    return say`${twin ? `${match.id}  (${match.kind})` : targetOf(match)}${cluster}`.text;
  });
  return rows.map((row) => `\n  ${row}`).join('');
}

function chosen({ matches, near }: Lookup, { target, namespace }: WhyQuery, terms: Terms): LookupMatch {
  const asked = JSON.stringify(target);
  if (matches.length > 1)
    throw new PodtrailError(
      'BAD_INPUT',
      `${asked} could mean several things. Ask for one of:${choices(matches, terms)}`,
    );
  if (matches[0]) return matches[0];
  const remedy =
    near.length > 0 ? `Did you mean one of these?${choices(near, terms)}` : `${terms.podList} lists what is.`;
  // A target's own namespace outranks the one that was given beside it.
  const ownsNamespace = readingsOf({ target })[0]?.namespace !== undefined;
  const place = namespace === undefined || ownsNamespace ? '' : ` in namespace ${JSON.stringify(namespace)}`;
  throw new PodtrailError('NOT_FOUND', `No Pod, group, workload or node ${asked} is on record${place}. ${remedy}`);
}

const lookUp = (source: StorySource, { cluster, namespace, target }: WhyQuery): Promise<Lookup> =>
  source.lookup({ cluster, namespace, target });

function storyOf(
  source: StorySource,
  { type, cluster, namespace, kind, name, id }: LookupMatch,
  { since, until }: Window,
  terms: Terms,
  limit: number,
): Promise<{ story: Story }> {
  if (id === null) return source.workloadStory({ cluster, namespace, kind, name, since, until });
  if (since ?? until) {
    const remedy = `Leave out ${terms.argument('since')} and ${terms.argument('until')}.`;
    throw new PodtrailError('BAD_INPUT', `A ${type === 'pod' ? 'Pod' : type}'s story is told whole. ${remedy}`);
  }
  return type === 'pod' ? source.podStory({ cluster, uid: id, limit }) : source.groupStory({ cluster, id, limit });
}

export async function podMeant(source: StorySource, query: WhyQuery, terms: Terms): Promise<PodRef> {
  const found = await lookUp(source, query);
  const match = found.nodes || found.traces ? undefined : chosen(found, query, terms);
  if (match?.type === 'pod') return { cluster: match.cluster, uid: match.id! };
  throw new PodtrailError('BAD_INPUT', terms.onlyForPods);
}

/** A story tells of the whole timeline, however few entries come along. Only `zonedFor` needs them, for their dates. */
export const entriesForText = (zone: Zone | undefined): number => (zone ? MAX_PAGE_SIZE : 1);

export async function tell(source: StorySource, query: WhyQuery, terms: Terms, limit: number): Promise<Told> {
  const found = await lookUp(source, query);
  if (found.traces) return { responses: found.traces };
  const { cluster, since, until } = query;
  const response = found.nodes
    ? await source.nodeStory({ cluster, name: found.nodes[0]!.name, since, until, limit })
    : await storyOf(source, chosen(found, query, terms), query, terms, limit);
  const others = found.nodes ? [...found.matches, ...found.others] : found.others;
  return {
    responses: [response],
    others: others.length > 0 ? `The name also stands for:${choices(others, terms)}` : undefined,
  };
}
