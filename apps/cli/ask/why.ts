import { MAX_PAGE_SIZE, type PageQuery, type PodRef, type Window } from '../../../libs/domain/responses.js';
import { PodtrailError } from '../../../libs/domain/errors.js';
import type { Printed } from '../../../libs/domain/printed/model.js';
import type { Instant } from '../../../libs/domain/time.js';
import { entriesForText, podMeant, tell, type Terms } from '../../../libs/text/why.js';
import type { StoreApi } from '../../api/local/store-api.js';
import { print } from '../terminal.js';
import { type QueryFlags, queryOf, trailingTarget } from './flags.js';
import { sentencesInZone, storyText } from './text.js';
import { chosen } from '../zone.js';
import { withBackend } from '../backend.js';

export interface StoryFlags extends QueryFlags, Window {
  namespace?: string;
  filename?: string[];
  output?: 'json';
  at?: Instant;
  nodes?: boolean;
}

/** `printed` gathers what the files have of kubectl's text for people, which is otherwise refused. */
export async function ask(
  flags: StoryFlags,
  work: (source: StoreApi) => Promise<void>,
  printed?: Printed[],
): Promise<void> {
  return flags.filename
    ? (await import('./saved.js')).withFiles(flags.filename, flags, work, printed)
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

const TERMS: Terms = {
  argument: (name) => `--${name}`,
  podList: '"podtrail pods"',
  onlyForPods:
    '--at and --nodes are for a Pod that is on record. "podtrail pods" lists them, and "podtrail fit" takes a manifest.',
};

const entriesFor = ({ output }: StoryFlags): number => (output ? MAX_PAGE_SIZE : entriesForText(chosen.zone));

/** An instant that the user chose is no part of the Pod's story, so it is told alone. */
async function explain(source: StoreApi, pod: PodRef, { at, nodes, output }: StoryFlags): Promise<void> {
  const { nodeTable, withAllNodes } = await import('./explanation.js');
  const page = (more: PageQuery) => source.podExplanation({ ...pod, at, ...more });
  const explanation = await (nodes ? withAllNodes(page) : page({}));
  const told = () => source.podStory({ ...pod, limit: entriesFor({ output }) });
  if (output) return print(JSON.stringify({ ...(await told()), explanation }, null, 2));
  print(storyText(at ? explanation : await told()));
  if (nodes) print(`\n${nodeTable(explanation)}`);
}

export function runWhy(given: string | undefined, flags: StoryFlags): Promise<void> {
  const [target, filename] = separate(given, flags.filename);
  const { cluster, namespace, since, until } = queryOf(flags);
  const query = { cluster, namespace, target, since, until };
  const printed: Printed[] = [];
  const answer = async (source: StoreApi): Promise<void> => {
    const byTime = !!(flags.at ?? flags.nodes ?? since ?? until);
    const fromText =
      printed.length > 0 && (await (await import('./printed.js')).tellPrinted(source, printed, query, byTime));
    if (flags.at ?? flags.nodes) return explain(source, await podMeant(source, query, TERMS), flags);
    const { responses, others } = fromText || (await tell(source, query, TERMS, entriesFor(flags)));
    if (flags.output) return print(JSON.stringify(responses.length > 1 ? responses : responses[0], null, 2));
    print([...responses.map(storyText), others].filter(Boolean).join('\n\n'));
  };
  return ask({ ...flags, filename }, answer, printed);
}

export function runReport(flags: StoryFlags): Promise<void> {
  return ask(flags, async (source) => {
    const { cluster, namespace, since, until } = queryOf(flags);
    const report = await source.report({ cluster, since, until, namespace });
    print(flags.output ? JSON.stringify(report, null, 2) : sentencesInZone(report.markdown.trimEnd(), report));
  });
}
