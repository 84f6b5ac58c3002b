import { MAX_PAGE_SIZE, type PageQuery, type PodRef, type Window } from '../../../libs/domain/responses.js';
import { PodtrailError } from '../../../libs/domain/errors.js';
import type { Lookup, LookupMatch, Story } from '../../../libs/domain/story/responses.js';
import { targetOf } from '../../../libs/domain/story/target.js';
import { say } from '../../../libs/domain/story/words.js';
import type { Instant } from '../../../libs/domain/time.js';
import type { StoreApi } from '../../api/local/store-api.js';
import { print } from '../terminal.js';
import { type QueryFlags, queryOf, trailingTarget } from './flags.js';
import { layOut } from './layout.js';
import { withBackend } from '../backend.js';

export interface StoryFlags extends QueryFlags, Window {
  namespace?: string;
  filename?: string[];
  output?: 'json';
  at?: Instant;
  nodes?: boolean;
}

export const terminalWidth = (): number => (process.stdout.isTTY ? process.stdout.columns || 100 : Infinity);

export async function ask(flags: StoryFlags, work: (source: StoreApi) => Promise<void>): Promise<void> {
  return flags.filename
    ? (await import('./saved.js')).withFiles(flags.filename, flags, work)
    : withBackend(flags, work);
}

function separate(
  given: string | undefined,
  files: string[] | undefined,
): [target: string, files: string[] | undefined] {
  const [target, rest] = trailingTarget(given, files);
  if (target) return [target, rest];
  throw new PodtrailError(
    'BAD_INPUT',
    'Name what to explain, as in "podtrail why shop/web-0" or "podtrail why deploy/web".',
  );
}

/** For each, the arguments that ask for it and nothing else. */
function choices(matches: readonly LookupMatch[]): string {
  const several = new Set(matches.map(({ cluster }) => cluster)).size > 1;
  const rows = matches.map((match) => {
    const twin = matches.some(
      (other) => other !== match && other.cluster === match.cluster && targetOf(other) === targetOf(match),
    );
    return say`${twin ? `${match.id}  (${match.kind})` : targetOf(match)}${several && ` --cluster ${match.cluster}`}`
      .text;
  });
  return rows.map((row) => `\n  ${row}`).join('');
}

function chosen({ matches, near }: Lookup, target: string, namespace: string | undefined): LookupMatch {
  const asked = JSON.stringify(target);
  if (matches.length > 1)
    throw new PodtrailError('BAD_INPUT', `${asked} could mean several things. Ask for one of:${choices(matches)}`);
  if (matches[0]) return matches[0];
  const remedy = near.length > 0 ? `Did you mean one of these?${choices(near)}` : '"podtrail pods" lists what is.';
  const place = namespace === undefined ? '' : ` in namespace ${JSON.stringify(namespace)}`;
  throw new PodtrailError('NOT_FOUND', `No Pod, group, workload or node ${asked} is on record${place}. ${remedy}`);
}

function storyOf(
  source: StoreApi,
  { type, cluster, namespace, kind, name, id }: LookupMatch,
  limit: number,
  window: Window,
): Promise<{ story: Story }> {
  if (id === null) return source.workloadStory({ cluster, namespace, kind, name, ...window });
  if (window.since ?? window.until)
    throw new PodtrailError(
      'BAD_INPUT',
      `A ${type === 'pod' ? 'Pod' : type}'s story is told whole. Leave out --since and --until.`,
    );
  return type === 'pod' ? source.podStory({ cluster, uid: id, limit }) : source.groupStory({ cluster, id, limit });
}

function podAmong(found: Lookup, target: string, namespace: string | undefined): PodRef {
  const match = found.nodes || found.traces ? undefined : chosen(found, target, namespace);
  if (match?.type === 'pod') return { cluster: match.cluster, uid: match.id! };
  const remedy = '"podtrail pods" lists them, and "podtrail fit" takes a manifest.';
  throw new PodtrailError('BAD_INPUT', `--at and --nodes are for a Pod that is on record. ${remedy}`);
}

/** An instant that the user chose is no part of the Pod's story, so it is told alone. */
async function explain(source: StoreApi, pod: PodRef, { at, nodes, output }: StoryFlags): Promise<void> {
  const { nodeTable, withAllNodes } = await import('./explanation.js');
  const page = (more: PageQuery) => source.podExplanation({ ...pod, at, ...more });
  const explanation = await (nodes ? withAllNodes(page) : page({}));
  const told = () => source.podStory({ ...pod, limit: output ? MAX_PAGE_SIZE : 1 });
  if (output) return print(JSON.stringify({ ...(await told()), explanation }, null, 2));
  print(layOut((at ? explanation : await told()).story, terminalWidth()));
  if (nodes) print(`\n${nodeTable(explanation)}`);
}

export function runWhy(given: string | undefined, flags: StoryFlags): Promise<void> {
  const [target, filename] = separate(given, flags.filename);
  const { cluster, namespace, since, until } = queryOf(flags);
  return ask({ ...flags, filename }, async (source) => {
    const found = await source.lookup({ cluster, namespace, target });
    const width = terminalWidth();
    if (flags.at ?? flags.nodes) return explain(source, podAmong(found, target, namespace), flags);
    if (found.traces) {
      const stories = found.traces.map(({ story }) => layOut(story, width));
      return print(
        flags.output
          ? JSON.stringify(found.traces.length > 1 ? found.traces : found.traces[0], null, 2)
          : stories.join('\n\n'),
      );
    }
    // The story tells of the whole timeline, however little of it comes along.
    const limit = flags.output ? MAX_PAGE_SIZE : 1;
    const response = found.nodes
      ? await source.nodeStory({ cluster, name: found.nodes[0]!.name, since, until, limit })
      : await storyOf(source, chosen(found, target, namespace), limit, { since, until });
    if (flags.output) return print(JSON.stringify(response, null, 2));
    print(layOut(response.story, width));
    const others = found.nodes ? [...found.matches, ...found.others] : found.others;
    if (others.length > 0) print(`\nThe name also stands for:${choices(others)}`);
  });
}

export function runReport(flags: StoryFlags): Promise<void> {
  return ask(flags, async (source) => {
    const { cluster, namespace, since, until } = queryOf(flags);
    const report = await source.report({ cluster, since, until, namespace });
    print(flags.output ? JSON.stringify(report, null, 2) : report.markdown.trimEnd());
  });
}
