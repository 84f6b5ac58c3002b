import { causeWith } from '../explanation/model.js';
import type { Explanation } from '../explanation/responses.js';
import type { GroupExplanation } from '../gang/responses.js';
import type { Pod } from '../responses.js';
import { podLink } from './name-lookup.js';
import { waitedFor } from './wait-headline.js';
import { dated, say, stopped } from './words.js';

/** The explanation of a Pod that its group's queue held back. No node was tried, so its story tells of none. */
export function asQueued(pod: Pod, own: Explanation, group: GroupExplanation, atInstant: boolean): Explanation {
  const queued = group.cause!;
  const isGated = own.cause?.kind === 'Gated';
  const message = isGated ? `Kueue kept it gated, as ${queued.message}` : queued.message;
  const cause = { ...causeWith(isGated ? 'Gated' : 'Other', message, { resource: queued.resource }), podUids: [] };
  const headline = atInstant
    ? say`At ${dated(own.at)}, ${podLink(pod)} was waiting: ${message}`
    : say`${podLink(pod)} ${waitedFor(pod, cause, own.coverage)}`;
  const story = { headline: stopped(headline).text, sections: group.story.sections };
  // Kueue alone may lift its gate.
  return {
    ...own,
    cause,
    queued,
    coverage: own.coverage.complete ? group.coverage : own.coverage,
    remedies: [],
    began: null,
    ended: group.ended ?? own.ended,
    story,
  };
}
