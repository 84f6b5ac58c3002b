import { z } from 'zod';
import type { Askers } from '../../../libs/client/api.js';
import type { Coverage } from '../../../libs/domain/coverage/model.js';
import type { Page } from '../../../libs/domain/responses.js';
import { gapLines } from '../../../libs/domain/story/caveats.js';
import type { Story } from '../../../libs/domain/story/responses.js';
import * as queries from '../../../libs/queries/index.js';
import * as param from '../../../libs/queries/parameters.js';
import { type List, type ListName, LISTS } from '../../../libs/text/columns.js';
import { layOut } from '../../../libs/text/layout.js';
import { tableOf } from '../../../libs/text/table.js';
import { entriesForText, podMeant, type StorySource, tell, type Terms, type Told } from '../../../libs/text/why.js';
import type { Zone } from '../../../libs/text/zone.js';
import { zonedFor } from '../../../libs/text/zoned.js';
import { DEFAULT_TOOL_ROWS, MAX_TOOL_ROWS } from '../limits.js';
import type { Values } from '../parse.js';
import type { Answer } from './answer.js';

/** A tool learns nothing but through the API's queries, so it can show no more than they do. */
export type ToolSource = StorySource & Pick<Askers, ListName | 'podExplanation' | 'report'>;

export interface Tool {
  name: string;
  title: string;
  description: string;
  parameters: z.ZodObject;
  answer(source: ToolSource, query: Values, zone?: Zone): Promise<Answer>;
}

const TERMS: Terms = {
  argument: (name) => `"${name}"`,
  podList: 'The tool "pods"',
  onlyForPods: '"at" is for a Pod that is on record. The tool "pods" lists them.',
};

/** A name of which there are only traces has no coverage. Its story says what is lacking. */
function gapsOf(answer: { coverage?: Coverage; story?: Story }, zone: Zone | undefined): string[] {
  const [{ coverage, story }, zoned] = [answer, zonedFor(answer, zone)];
  const lines = coverage ? gapLines(coverage) : story?.sections.find(({ topic }) => topic === 'gaps')?.lines;
  return lines?.map(({ text }) => zoned(text)) ?? [];
}

const whyParameters = z.strictObject({
  target: param.text(
    'NAMESPACE/NAME or NAME of a Pod, group or workload; deploy/NAME, sts/NAME, job/NAME, node/NAME; ' +
      "NAMESPACE/KIND/NAME; a Pod's uid or a group's id.",
  ),
  namespace: param.namespace,
  cluster: param.cluster,
  since: param.time('Of a workload or a node, tell only from this time on.').optional(),
  until: param.time('Of a workload or a node, tell only before this time.').optional(),
  at: param.time('Of a Pod, explain this instant, and not its main wait.').optional(),
});

const why: Tool = {
  name: 'why',
  title: 'Why did it wait?',
  description:
    'Explains why a Kubernetes Pod, gang, Deployment, StatefulSet or Job is or was Pending, preempted or evicted, or what ' +
    'happened to a node: the cause, what began and ended it, remedies and a timeline. It works for deleted objects too. ' +
    'Start here if you have a name.',
  parameters: whyParameters,
  async answer(source, values, zone) {
    const { at, ...query } = values as z.output<typeof whyParameters>;
    const { responses, others }: Told = at
      ? { responses: [await source.podExplanation({ ...(await podMeant(source, query, TERMS)), at })] }
      : await tell(source, query, TERMS, entriesForText(zone));
    const stories = responses.map((response) => layOut(response, Infinity, zone));
    return {
      text: [...stories, others].filter(Boolean).join('\n\n'),
      gaps: responses.flatMap((response) => gapsOf(response, zone)),
    };
  },
};

const limit = z.int().min(1).max(MAX_TOOL_ROWS).describe(`At most this many rows; ${DEFAULT_TOOL_ROWS} by default.`);

/** The table that the command of this name prints, with some of its query's filters. */
function list(name: ListName, title: string, description: string, filters: readonly string[]): Tool {
  const { shape } = Object.values(queries).find((query) => query.name === name)!.parameters;
  const offered = Object.fromEntries([...filters, 'cluster'].map((filter) => [filter, shape[filter] as z.ZodType]));
  return {
    name,
    title,
    description,
    parameters: z.strictObject({ ...offered, limit: limit.optional() }),
    async answer(source, query, zone) {
      const page: Page<object> = await source[name]({ limit: DEFAULT_TOOL_ROWS, ...query });
      const { columns, wide } = LISTS[name] as List<object>;
      // A name alone would be ambiguous.
      const clusters = new Set(page.items.map(wide.CLUSTER!));
      const shown = clusters.size > 1 ? { CLUSTER: wide.CLUSTER!, ...columns } : columns;
      const text = tableOf(shown, page.items, zone) || `No ${name} found.`;
      return { text, gaps: gapsOf(page, zone), more: Boolean(page.nextCursor) };
    },
  };
}

const report: Tool = {
  name: 'report',
  title: 'What went wrong?',
  description:
    'A postmortem of a stretch of time: its scheduling incidents, worst first, each with its impact, cause, trigger and ' +
    'resolution. Start here if you have a time and no name.',
  parameters: queries.reportQuery.parameters,
  async answer(source, query, zone) {
    const response = await source.report(query);
    return { text: zonedFor(response, zone)(response.markdown.trimEnd()), gaps: gapsOf(response, zone) };
  },
};

const WINDOW = ['namespace', 'since', 'until'];

export const TOOLS: readonly Tool[] = [
  why,
  report,
  list(
    'pods',
    'List Pods',
    'Lists Pods, deleted ones too, newest first, with how long each waited for a node and its main cause. ' +
      'The outcome Pending gives those that still wait.',
    [...WINDOW, 'namePrefix', 'owner', 'labelSelector', 'node', 'outcome', 'cause', 'minWait', 'sort'],
  ),
  list(
    'groups',
    'List gangs',
    'Lists gangs and the queued jobs of Kueue, Volcano and KAI, newest first, with their state and wait.',
    [...WINDOW, 'nameContains', 'state', 'queue'],
  ),
  list(
    'findings',
    'List findings',
    'Lists broken scheduling rules, newest first, such as a stuck Pod, a bypassed scheduler or a wasted preemption.',
    [...WINDOW, 'kind', 'severity', 'node'],
  ),
  list('nodes', 'List nodes', 'Lists the nodes, now or at a past instant, and how much of each was requested.', [
    'at',
    'nameContains',
    'labelSelector',
  ]),
];
