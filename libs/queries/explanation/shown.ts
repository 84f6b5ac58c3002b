// What the explanations of a Pod and of a manifest have in common.
import { coverageFrom } from '../../domain/coverage/gaps.js';
import type { Coverage, Gap } from '../../domain/coverage/model.js';
import type { Diagnosis } from '../../domain/explanation/diagnose.js';
import { remediesOf } from '../../domain/explanation/remedies.js';
import type { Explanation } from '../../domain/explanation/responses.js';
import { finalistsOf, shownFindings, shownNode, tenantsInTheWay } from '../../domain/explanation/shown.js';
import { resourceOfType } from '../../domain/kinds/index.js';
import type { Candidate, ClusterState, NodeVerdict, Tenant } from '../../domain/replay/model.js';
import type { PageQuery } from '../../domain/responses.js';
import { PART_TYPES } from '../../domain/state/belongings.js';
import type { ExplanationFacts } from '../../domain/story/explanation.js';
import type { Instant } from '../../domain/time.js';
import type { Sql } from '../../db/sql.js';
import { nameTenants, type StoredState } from '../../projections/state/names.js';
import { type CoverageAsk, PLACEMENT_RESOURCES, type Scope } from '../coverage.js';
import { decodeCursor, encodeCursor, pageSize } from '../paging.js';
import type { QueryContext } from '../query.js';
import { viewpointOf } from './viewpoint.js';

/** The closest nodes, whose Pods are named and whose past is read. */
export const NEAR_NODES = 20;
/** The Pods in the way can be all over a zone. Beyond this many nodes, they are counted and not named. */
const MAX_HOSTS = 200;

const LIST = 'explanation';

export interface Diagnosed {
  candidate: Candidate;
  state: ClusterState | StoredState;
  diagnosis: Diagnosis;
  /** Only at the moment before a bind. */
  boundTo?: string | null;
}

/** The instant that the first page was about, and how many nodes came before this one. */
export function positionOf({ cursor }: PageQuery): { at?: Instant; offset: number } {
  if (cursor === undefined) return { offset: 0 };
  const [at, offset] = decodeCursor(LIST, ['timestamptz', 'bigint'], cursor);
  return { at: String(at), offset: Math.max(0, Number(offset)) };
}

/** Names the Pods on these nodes, those in the way there, and some `others`. */
export async function namePods(
  sql: Sql,
  state: Diagnosed['state'],
  verdicts: readonly NodeVerdict[],
  others: readonly Tenant[] = [],
): Promise<void> {
  if (!('source' in state)) return;
  const wanted = new Set([...tenantsInTheWay(verdicts), ...others]);
  const isWanted = (tenant: Tenant): boolean => wanted.has(tenant);
  const hosts =
    wanted.size > 0 ? state.nodes.filter((node) => node.tenants.some(isWanted) || node.nominated.some(isWanted)) : [];
  const nodes = [...verdicts.map(({ node }) => node), ...hosts.slice(0, MAX_HOSTS)];
  await nameTenants(
    sql,
    state,
    nodes.map(({ name }) => name),
  );
}

/** `ask.resources` are those beyond what the replay reads. Whatever the replay lacked is a gap, whatever was watched. */
export function coverageOfReplay(
  scope: Scope,
  { candidate, state }: Diagnosed,
  ask: CoverageAsk & { resources: readonly string[] },
): Coverage {
  const { cluster, volumeClaims, claims } = candidate;
  const storage = volumeClaims ? (['claim', 'volume', 'storageClass'] as const) : [];
  const kinds = [...storage, ...(claims ? (['resourceClaim'] as const) : [])].map(resourceOfType);
  const coverage = scope.coverage({ ...ask, cluster, resources: [...PLACEMENT_RESOURCES, ...kinds, ...ask.resources] });
  if (!coverage.complete || state.lacks.length === 0) return coverage;
  const gaps = state.lacks.map(({ part }): Gap => {
    const resource =
      part === 'hostPorts' ? 'pods' : part === 'nodes' || part === 'pods' ? part : resourceOfType(PART_TYPES[part]);
    return { cluster, resource, from: null, to: state.at, reason: 'BeforeRecording' };
  });
  return coverageFrom(gaps, coverage.asOf);
}

export interface Shown {
  facts: Omit<ExplanationFacts, 'coverage' | 'wait'>;
  page: Pick<Explanation, 'nodes' | 'nextCursor'>;
}

export async function shownDiagnosis(context: QueryContext, diagnosed: Diagnosed, query: PageQuery): Promise<Shown> {
  const { candidate, state, diagnosis, boundTo } = diagnosed;
  const { verdicts, replayed } = diagnosis;
  const { offset } = positionOf(query);
  const end = offset + pageSize(query);
  const named = (name?: string | null): NodeVerdict | undefined => verdicts.find(({ node }) => node.name === name);
  const remedies = remediesOf(candidate, state, diagnosis);
  const closest = boundTo === undefined ? (named(diagnosis.cause?.node) ?? verdicts[0]) : named(boundTo);
  const near = [...(closest ? [closest] : []), ...finalistsOf(diagnosis).slice(0, NEAR_NODES)];
  await namePods(
    context.sql,
    state,
    near,
    remedies.flatMap(({ tenants = [] }) => tenants),
  );
  // Before the page's Pods are named, so that every page says the same.
  const before = await viewpointOf(context, candidate, state);
  const facts = {
    at: state.at,
    ...shownFindings(candidate, diagnosis, remedies, before),
    requests: candidate.requests ?? {},
    lacks: state.lacks,
    closest: closest && shownNode(candidate, closest, before),
    replayed,
  };
  const page = verdicts.slice(offset, end);
  await namePods(context.sql, state, page);
  const viewpoint = await viewpointOf(context, candidate, state);
  const nodes = page.map((verdict) => shownNode(candidate, verdict, viewpoint));
  return { facts, page: { nodes, nextCursor: end < verdicts.length ? encodeCursor(LIST, [state.at, end]) : null } };
}
