import { z } from 'zod';
import type { GroupExplanation } from '../../domain/gang/responses.js';
import { isTrivial } from '../../domain/gang/stretches.js';
import type { Group } from '../../domain/group/responses.js';
import { groupExplanationOf } from '../../domain/story/group-explanation.js';
import { findGroup, groupsOf } from '../groups/rows.js';
import * as param from '../parameters.js';
import { defineQuery, type QueryContext } from '../query.js';
import { admissionFacts, type GroupQuestion } from './admission.js';
import { placementOf } from './placement.js';

const MAX_GENERATION = 2 ** 31 - 1;

/** For a group that the caller may see. By default it is about the cause that lasted longest in its current generation. */
export async function explainGroup(
  context: QueryContext,
  group: Group,
  question: GroupQuestion = {},
): Promise<GroupExplanation> {
  const facts = await admissionFacts(context, group, question);
  const { generation, at, stretch, wait } = facts;
  // Volcano may say only how the gang stands, though no node has room. The replay then has to show it.
  const isUnsaid = stretch?.hold.kind === 'Scheduler' && stretch.hold.reason === 'Gang' && !isTrivial([stretch]);
  if (!stretch || (stretch.hold.kind !== 'Nodes' && !isUnsaid)) return groupExplanationOf(facts);
  const minCount = wait.progress.findLast((point) => point.at <= at)?.minCount ?? group.minCount;
  const exact = question.at !== undefined;
  const { placement, ended } = await placementOf(context, group, { generation, at, exact, stretch, minCount });
  if (isUnsaid && (placement?.fitting ?? null) === null) return groupExplanationOf(facts);
  const { coverage = facts.coverage, at: replayedAt = at } = placement?.next ?? {};
  return groupExplanationOf({
    ...facts,
    hold: { ...stretch.hold, kind: 'Nodes' },
    placement,
    ended,
    at: replayedAt,
    coverage: facts.coverage.complete ? coverage : facts.coverage,
  });
}

export const groupExplanationQuery = defineQuery({
  name: 'groupExplanation',
  path: '/groups/{id}/explanation',
  summary: 'Why a group waited: its queue and quota, or how many of its members the nodes could take',
  parameters: {
    id: param.groupId,
    at: param.time('Explain this instant, and not the cause that lasted longest.').optional(),
    generation: z
      .number()
      .int()
      .min(1)
      .max(MAX_GENERATION)
      .describe('Explain this generation; by default the one at `at`, or the latest.')
      .optional(),
  },
  async handler(context, query): Promise<GroupExplanation> {
    const { scope, row } = await findGroup(context.sql, context.access, query);
    const [group] = await groupsOf(context.sql, scope, [row]);
    return explainGroup(context, group!, query);
  },
});
