import { PodtrailError } from '../../../libs/domain/errors.js';
import { printedFor } from '../../../libs/domain/printed/lookup.js';
import { BETTER_COMMAND, type Printed } from '../../../libs/domain/printed/model.js';
import { printedStory } from '../../../libs/domain/printed/story.js';
import { listed, say } from '../../../libs/domain/story/words.js';
import type { Told, WhyQuery } from '../../../libs/text/why.js';
import type { StoreApi } from '../../api/local/store-api.js';
import { printError } from '../terminal.js';

const MAX_STORIES = 5;

const nameOf = ({ namespace, name }: Printed): string => [namespace, name].filter(Boolean).join('/');

function notPrinted(all: readonly Printed[], target: string): PodtrailError {
  const pods = [...new Set(all.filter(({ kind, name }) => kind === 'Pod' && name).map(nameOf))];
  const there = pods.length > 0 ? say`It has ${listed(pods)}` : 'It names no Pod';
  return new PodtrailError('NOT_FOUND', say`kubectl's text has nothing on ${JSON.stringify(target)}. ${there}.`.text);
}

/**
 * Answers from `kubectl describe` or a table of Events, unless the other files know the target: they have times and uids,
 * and the two cannot be joined. `byTime` says that the question needs those.
 */
export async function tellPrinted(
  source: StoreApi,
  all: readonly Printed[],
  { cluster, namespace, target }: WhyQuery,
  byTime: boolean,
): Promise<Told | undefined> {
  const found = printedFor(all, { target, namespace });
  const { matches, nodes, traces } = await source.lookup({ cluster, namespace, target });
  if (matches.length > 0 || nodes || traces) {
    if (found.length > 0)
      printError("The other files have this too, with times and uids, so kubectl's text is not used.");
    return undefined;
  }
  if (found.length === 0 && (await source.pods({ cluster, limit: 1 })).items.length > 0) return undefined;
  if (found.length === 0) throw notPrinted(all, target);
  if (byTime)
    throw new PodtrailError(
      'BAD_INPUT',
      `--at, --since, --until and --nodes need times and nodes, which kubectl's text lacks. Save them with: ${BETTER_COMMAND}`,
    );
  const asked = target.slice(target.lastIndexOf('/') + 1);
  const responses = found.slice(0, MAX_STORIES).map((printed) => ({
    namespace: printed.namespace ?? null,
    kind: printed.kind,
    name: printed.name ?? asked,
    story: printedStory(printed, asked),
  }));
  const rest = found.slice(MAX_STORIES).map(nameOf);
  return { responses, others: rest.length > 0 ? say`The text also has ${listed(rest)}.`.text : undefined };
}
