import type {
  GroupStatsQuery,
  NominationStatsQuery,
  UsageStatsQuery,
  WaitStatsQuery,
} from '../../../libs/client/api.js';
import type { Coverage } from '../../../libs/domain/coverage/model.js';
import type { GroupFigures } from '../../../libs/domain/group/responses.js';
import type { Difference, NominationFigures, PhaseTime, WaitFigures } from '../../../libs/domain/stats/responses.js';
import { usageNotes } from '../../../libs/domain/usage/figures.js';
import { USAGE_ROWS, type UsageFigures } from '../../../libs/domain/usage/responses.js';
import { type BlockerCount, type CauseCount, isTelling } from '../../../libs/domain/wait/model.js';
import { causeCell, type Columns } from '../../../libs/text/columns.js';
import { queryOf, type QueryFlags } from './flags.js';
import { saved } from './formats.js';
import { withBackend } from '../backend.js';
import { printError } from '../terminal.js';
import { coverageNote, percent, printResponse, span, table } from './text.js';

export type WaitFlags = QueryFlags & WaitStatsQuery;
export type NominationFlags = QueryFlags & NominationStatsQuery;
export type GroupFlags = QueryFlags & GroupStatsQuery;
export type UsageFlags = QueryFlags & UsageStatsQuery & { selector?: string };

interface Side<Figures> {
  total: Figures;
  items: (Figures & { key: string })[];
  truncated: boolean;
  coverage: Coverage;
}

const VERDICTS: Record<Difference['verdict'], string> = {
  higher: 'higher',
  lower: 'lower',
  unclear: 'no clear difference',
  tooFew: 'too few',
};

const shown = ({ figure }: Difference, value: number | null): string =>
  figure === 'medianWait' ? span(value) : percent(value);

const DIFFERENCES: Columns<Difference> = {
  FIGURE: ({ figure }) => figure.replace(/[A-Z]/, (capital) => ` ${capital.toLowerCase()}`),
  THIS: (row) => `${shown(row, row.value)} (n=${row.samples})`,
  COMPARED: (row) => `${shown(row, row.comparedValue)} (n=${row.comparedSamples})`,
  DIFFERENCE: (row) => shown(row, row.difference),
  '95% INTERVAL': (row) => (row.interval ? `${shown(row, row.interval.low)} to ${shown(row, row.interval.high)}` : '-'),
  VERDICT: ({ verdict }) => VERDICTS[verdict],
};

function printFigures<Figures>(
  { output, groupBy }: { output?: string; groupBy?: string },
  response: Side<Figures> & { comparison: Side<Figures> | null; differences?: Difference[] },
  columns: Columns<Figures>,
  details: (total: Figures) => (string | false)[],
): void {
  const side = ({ total, items, truncated, coverage }: Side<Figures>): (string | undefined | false)[] => [
    table<Figures & { key: string }>({ [groupBy?.toUpperCase() ?? 'SCOPE']: ({ key }) => key, ...columns }, [
      ...items,
      { ...total, key: '(total)' },
    ]),
    truncated && `Only the ${items.length} largest are listed.`,
    ...details(total),
    coverageNote(coverage),
  ];
  const { comparison, differences = [] } = response;
  printResponse(output, response, () => [
    ...side(response),
    ...(comparison ? ['Compared with:', ...side(comparison)] : []),
    differences.length > 0 && table(DIFFERENCES, differences),
  ]);
}

const WAITED: Columns<WaitFigures | GroupFigures> = {
  BOUND: ({ bound }) => bound,
  WAITING: ({ waiting }) => waiting,
  CANCELLED: ({ cancelled }) => cancelled,
  P50: ({ p50 }) => span(p50),
  P95: ({ p95 }) => span(p95),
  P99: ({ p99 }) => span(p99),
  MAX: ({ max }) => span(max),
  'OLDEST WAITING': ({ longestWaitingSeconds }) => span(longestWaitingSeconds),
};

const PHASES: Columns<PhaseTime> = {
  PHASE: ({ phase }) => phase,
  BLOCKER: ({ category }) => category,
  PODS: ({ pods }) => pods,
  TIME: ({ seconds }) => span(seconds),
};

const BLOCKERS: Columns<BlockerCount> = {
  'MAIN BLOCKER': ({ category, resource }) => [category, resource].filter(Boolean).join(':'),
  PODS: ({ pods }) => pods,
  WAITING: ({ pending }) => pending,
};

const CAUSES: Columns<CauseCount> = {
  'MAIN CAUSE': causeCell,
  PODS: ({ pods }) => pods,
  WAITING: ({ pending }) => pending,
};

export async function runWaits(flags: WaitFlags): Promise<void> {
  const response = await withBackend(flags, (source) => source.waitStats(queryOf(flags)));
  const columns: Columns<WaitFigures> = {
    PODS: ({ count }) => count,
    ...WAITED,
    [`WITHIN ${span(response.threshold)}`]: ({ shareWithin }) => percent(shareWithin),
  };
  printFigures(flags, response, columns, ({ phases, blockers, causes, unmeasured, poolAssumed }) => [
    unmeasured > 0 && `The wait of ${unmeasured} of the bound is not on record, and is in no percentile.`,
    poolAssumed > 0 &&
      `${poolAssumed} of the bound count under the pool that their node had when it was first seen, later.`,
    causes.some(isTelling) && table(CAUSES, causes),
    blockers.length > 0 && table(BLOCKERS, blockers),
    phases.length > 0 && table(PHASES, phases),
  ]);
}

const NOMINATIONS: Columns<NominationFigures> = {
  NOMINATED: ({ nominated }) => nominated,
  HITS: ({ hits }) => hits,
  MISSES: ({ misses }) => misses,
  CLEARED: ({ cleared }) => cleared,
  'HIT RATE': ({ hitRate }) => percent(hitRate),
  FALLBACK: ({ fallbackRate }) => percent(fallbackRate),
  WRITES: ({ writes }) => writes,
  CONFLICTS: ({ conflicts }) => conflicts ?? 'unknown',
  FAILURES: ({ filterFailures }) => filterFailures,
};

function latencies({ pendingToBind, fallbackLatency, victimTermination }: NominationFigures): string {
  const rows = [
    { name: 'pending to bind', ...pendingToBind },
    { name: 'fallback', ...fallbackLatency },
    { name: 'victim termination', ...victimTermination },
  ];
  return table<(typeof rows)[number]>(
    {
      LATENCY: ({ name }) => name,
      SAMPLES: ({ count }) => count,
      P50: ({ p50 }) => span(p50),
      P95: ({ p95 }) => span(p95),
      MAX: ({ max }) => span(max),
    },
    rows,
  );
}

export async function runNominations(flags: NominationFlags): Promise<void> {
  const response = await withBackend(flags, (source) => source.nominationStats(queryOf(flags)));
  printFigures(flags, response, NOMINATIONS, (total) => [latencies(total)]);
}

const GROUPS: Columns<GroupFigures> = {
  GROUPS: ({ groups }) => groups,
  GENERATIONS: ({ count }) => count,
  FAILED: ({ failed }) => failed,
  ...WAITED,
};

const ENDINGS: Columns<GroupFigures['failures'][number]> = {
  ENDED: ({ state }) => state,
  REASON: ({ reason }) => reason,
  GENERATIONS: ({ count }) => count,
};

export async function runGroups(flags: GroupFlags): Promise<void> {
  const response = await withBackend(flags, (source) => source.groupStats(queryOf(flags)));
  printFigures(flags, response, GROUPS, ({ failures, unmeasured }) => [
    unmeasured > 0 && `The wait of ${unmeasured} of the bound is an estimate, and is in no percentile.`,
    failures.length > 0 && table(ENDINGS, failures),
  ]);
}

/** Something that was used must not read as nothing. */
const hours = (value: number): string => (value > 0 && value < 0.005 ? '<0.01' : value.toFixed(2));

const USAGE: Columns<UsageFigures> = {
  PODS: ({ pods }) => pods,
  'CORE-HOURS': ({ coreHours }) => hours(coreHours),
  'MEMORY-GIB-HOURS': ({ memoryGibHours }) => hours(memoryGibHours),
  'GPU-HOURS': ({ gpuHours }) => hours(gpuHours),
  'ESTIMATED-PODS': ({ estimated }) => estimated,
};

function otherUsage({ otherHours, deviceHours }: UsageFigures): string | false {
  const rows = [
    ...otherHours,
    ...deviceHours.map(({ deviceClass, inGpuHours, ...rest }) => ({
      resource: `${deviceClass} (DRA${inGpuHours ? ', in GPU-HOURS' : ''})`,
      ...rest,
    })),
  ];
  return rows.length > 0 && table({ DEVICE: (row) => row.resource, HOURS: (row) => hours(row.hours) }, rows);
}

export async function runUsage(flags: UsageFlags): Promise<void> {
  const format = flags.output === 'csv' || flags.output === 'ndjson' ? flags.output : undefined;
  const { selector: labelSelector, ...filters } = queryOf(flags);
  const query = {
    ...(format && USAGE_ROWS),
    ...(filters.label && { groupBy: 'label' as const }),
    ...filters,
    labelSelector,
  };
  const response = await withBackend(flags, (source) => source.usageStats(query));
  if (!format) {
    const shown = { ...flags, groupBy: query.label ?? query.groupBy };
    return printFigures(shown, response, USAGE, (total) => [otherUsage(total), usageNotes(total).join('\n')]);
  }
  process.stdout.write(saved(format, 'usageStats')(response, true, true));
  for (const note of [...response.notes, coverageNote(response.coverage)]) if (note) printError(note);
}
