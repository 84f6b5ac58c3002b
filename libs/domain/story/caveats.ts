import { groupBy } from '../collections.js';
import { wasReadOnce } from '../coverage/gaps.js';
import { type Coverage, type Gap, type GapReason, HIDDEN_CLUSTERS } from '../coverage/model.js';
import type { Finding } from '../finding.js';
import { compareText } from '../order.js';
import type { Instant } from '../time.js';
import type { StoryLine, StorySection } from './responses.js';
import type { NameLookup } from './name-lookup.js';
import { dated, lasting, line, listed, say, section, shortened, timed } from './words.js';

/** What every story is told with: the names that it may use, and its caveats. */
export interface StoryFacts {
  nameLookup: NameLookup;
  findings: readonly Finding[];
  coverage: Coverage;
}

const MAX_GAPS_SHOWN = 10;
export const MAX_FINDINGS_SHOWN = 30;

const CAUSES: Record<Exclude<GapReason, 'Imported'>, string> = {
  BeforeRecording: 'recording had not begun',
  WatchExpired: 'the watch expired',
  Disconnected: 'podtrail was not connected',
  Forbidden: 'podtrail was not allowed to read them',
  ClusterReplaced: 'another cluster took this name',
  LogExpired: 'Kafka dropped them before they were read',
  Retention: 'they were pruned',
  Erased: 'an administrator erased a record',
  NotProcessed: 'podtrail has not processed that time yet',
  SetAside: 'a message could not be read, and was set aside',
  NotDerived: 'something was recorded but could not be worked into the answers',
  Restricted: 'you may not read all of them',
  NeverRecorded: 'that name was never on record',
  NotAudited: 'some writes have no audit entry; check the audit policy',
  UnknownBinder: 'a ServiceAccount that is not listed as a scheduler bound Pods',
  NotOnRecord: 'labels or times that a policy turns on are not on record',
  TooManyPods: 'there were more Pods than one check reads',
};

/** These leave something out of a record that goes on. */
const WHILE_RECORDING: readonly GapReason[] = ['SetAside', 'NotDerived', 'Restricted', 'NeverRecorded'];

const RESOURCES = new Map([
  ['pods', 'Pods'],
  ['events', 'Events'],
  ['nodes', 'Nodes'],
  ['audit', 'audited requests'],
]);

function spanOf({ from, to }: Gap): string {
  if (from && to) return `from ${dated(from)} to ${timed(to, from)}`;
  return from ? `since ${dated(from)}` : to ? `before ${dated(to)}` : 'at any time';
}

export const recordHasStopped = ({ gaps }: Coverage): boolean =>
  gaps.some(({ resource, to, reason }) => resource === 'pods' && to === null && !WHILE_RECORDING.includes(reason));

/** If the record has stopped, "has been waiting" would claim too much. */
export function stillWaiting(seconds: number, coverage: Coverage, about = ''): string {
  return recordHasStopped(coverage) && !wasReadOnce(coverage)
    ? `had waited ${about}${lasting(seconds)} by the end of the record`
    : `has been waiting for ${about}${lasting(seconds)}`;
}

export function waitingWhenLastSeen(at: Instant, seconds: number): string {
  return `${seconds >= 1 ? `had waited at least ${lasting(seconds)}` : 'was waiting'} when it was last seen, at ${dated(at)}`;
}

/** What a record of files did not hold needs no list: every such gap has the same cause. */
function liveGapLines({ gaps }: Coverage): StoryLine[] {
  const imported = new Set(gaps.filter(({ reason }) => reason === 'Imported').map(({ cluster }) => cluster));
  const live = gaps.filter(
    ({ cluster, reason }) => reason !== 'Imported' && !(reason === 'BeforeRecording' && imported.has(cluster)),
  );
  const several = new Set(gaps.map(({ cluster }) => cluster).filter((name) => name !== HIDDEN_CLUSTERS)).size > 1;
  const lines = [...groupBy(live, (gap) => `${gap.cluster} ${gap.reason} ${gap.detail} ${spanOf(gap)}`).values()].map(
    (same) => {
      const gap = same[0]!;
      if (gap.reason === 'NeverRecorded')
        return line(
          say`The ${gap.detail ?? 'name'} was never on record${several && ` in cluster ${gap.cluster}`}. Check the spelling`,
        );
      if (gap.cluster === HIDDEN_CLUSTERS)
        return line(say`The clusters that you may not read. Name a cluster to ask about it alone`);
      const what = listed([...new Set(same.map(({ resource }) => RESOURCES.get(resource) ?? resource))]);
      const cause = CAUSES[gap.reason as keyof typeof CAUSES];
      return line(say`Changes to ${what}${several && ` of cluster ${gap.cluster}`} ${spanOf(gap)}: ${cause}`);
    },
  );
  return shortened(lines, MAX_GAPS_SHOWN);
}

/** No gap of one reading has times worth telling. */
function readOnceLines(coverage: Coverage): StoryLine[] {
  const having = (wanted: GapReason): Gap[] => coverage.gaps.filter(({ reason }) => reason === wanted);
  const closed = [...new Set(having('Forbidden').map(({ resource }) => RESOURCES.get(resource) ?? resource))];
  // A namespace whose Pods could not be listed is not misspelt for that.
  const unknown = having('Forbidden').some(({ resource }) => resource === 'pods') ? [] : having('NeverRecorded');
  return [
    ...liveGapLines({ ...coverage, gaps: unknown }),
    ...(closed.length > 0 ? [line(say`The ${listed(closed)} that you may not list`)] : []),
    line(say`This comes from one reading of the cluster, which keeps no deleted Pods, old Events or earlier states`),
  ];
}

/** Why an answer is not complete, in words. Empty only if it is complete. */
export function gapLines(coverage: Coverage): StoryLine[] {
  const { complete, gaps } = coverage;
  if (!complete && gaps.length === 0) return [line(say`Nothing is on record yet`)];
  if (wasReadOnce(coverage)) return readOnceLines(coverage);
  const imported = gaps.some(({ reason }) => reason === 'Imported');
  return [
    ...liveGapLines(coverage),
    ...(imported ? [line(say`This comes from saved files, which may not hold everything`)] : []),
  ];
}

export function gapSection(coverage: Coverage): StorySection[] {
  return section('gaps', 'Not seen', gapLines(coverage));
}

/** The gravest first, if there are too many. `more` says that the list itself was cut. */
export function findingSection(findings: readonly Finding[], more = false): StorySection[] {
  const gravity = ({ severity }: Finding): number => ['critical', 'warning', 'info'].indexOf(severity);
  const shown = findings.toSorted((a, b) => gravity(a) - gravity(b)).slice(0, MAX_FINDINGS_SHOWN);
  const lines = shown
    .sort((a, b) => compareText(a.at, b.at))
    .map(({ kind, severity, message, at }) => line(say`${kind} (${severity}): ${message}`, { at }));
  const cut = more || shown.length < findings.length;
  return section('findings', 'Findings', [...lines, cut && 'There are more in the list of findings']);
}
