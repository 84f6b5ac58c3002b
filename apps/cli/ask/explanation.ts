import type { ExplainedNode, Explanation } from '../../../libs/domain/explanation/responses.js';
import { MAX_PAGE_SIZE, type PageQuery } from '../../../libs/domain/responses.js';
import { nodeSummary } from '../../../libs/domain/story/closest.js';
import { table } from './text.js';

/** One answer that has the nodes of all pages. */
export async function withAllNodes<Answer extends Explanation>(
  ask: (page: PageQuery) => Promise<Answer>,
): Promise<Answer> {
  const answer = await ask({ limit: MAX_PAGE_SIZE });
  while (answer.nextCursor) {
    const { nodes, nextCursor } = await ask({ limit: MAX_PAGE_SIZE, cursor: answer.nextCursor });
    answer.nodes.push(...nodes);
    answer.nextCursor = nextCursor;
  }
  return answer;
}

export function nodeTable({ nodes }: Explanation): string {
  if (nodes.length === 0) return 'No node is on record for that time.';
  return table<ExplainedNode>({ NODE: ({ node }) => node, OBSTACLES: nodeSummary }, nodes);
}
