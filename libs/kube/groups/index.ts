import { GROUP_SYSTEMS, type GroupLink, type GroupSystem } from '../../domain/group/observation.js';
import { GROUP_OBJECTS } from '../../domain/group/resources.js';
import type { Observation } from '../../domain/observation.js';
import { parseTimestamp } from '../../domain/time.js';
import { apiGroupOf, identity, owners } from '../slim/metadata.js';
import { defined, fields, text, unlessEmpty } from '../slim/values.js';
import { nodeWriters } from '../slim/writers.js';
import { type Adapter, annotation, count, dig } from './adapter.js';
import { coscheduling } from './coscheduling.js';
import { kai } from './kai.js';
import { kueue } from './kueue.js';
import { native } from './native.js';
import { volcano } from './volcano.js';

const ADAPTERS: Record<GroupSystem, Adapter> = { native, coscheduling, volcano, kueue, kai };

export function groupLinksOf(pod: unknown): GroupLink[] {
  const links: GroupLink[] = [];
  for (const system of GROUP_SYSTEMS) {
    const link = ADAPTERS[system].link(pod);
    if (link) links.push(defined({ system, ...link }));
  }
  return links;
}

export interface GroupObjectContext {
  cluster: string;
  apiVersion: string;
  kind: string;
  removed?: boolean;
}

function identityOf(raw: unknown, context: GroupObjectContext) {
  const metadata = fields(dig(raw, 'metadata'));
  const namespace = text(metadata.namespace) ?? 'default';
  return { ...identity(context.kind, metadata, context), namespace, owners: owners(metadata) };
}

/** Gives nothing for an object that is neither a group's nor a Job. */
export function slimGroupObject(raw: unknown, context: GroupObjectContext): Observation[] {
  const { kind } = context;
  const apiGroup = apiGroupOf(context.apiVersion);
  if (apiGroup === 'batch' && kind === 'Job') {
    const activeDeadlineSeconds = count(dig(raw, 'spec', 'activeDeadlineSeconds'));
    // A Job that is not suspended starts when it is made, even if no status says so yet.
    const running = activeDeadlineSeconds !== undefined && dig(raw, 'spec', 'suspend') !== true;
    const startedAt = parseTimestamp(
      dig(raw, 'status', 'startTime') ?? (running ? dig(raw, 'metadata', 'creationTimestamp') : undefined),
    );
    return [defined({ ...identityOf(raw, context), type: 'job', activeDeadlineSeconds, startedAt })];
  }
  const system = GROUP_OBJECTS.find((each) => each.group === apiGroup && each.kind === kind)?.system;
  if (!system) return [];
  const own = ADAPTERS[system].fields(raw, kind);
  // From 1.36 a native Workload holds only templates.
  if (own.gangs?.length === 0) return [];
  // Like a Node's, its writers are told apart only by whether they wrote its status.
  const { latest: spec, status } = nodeWriters(fields(dig(raw, 'metadata'))) ?? {};
  const latest = status && (status.at ?? '') >= (spec?.at ?? '') ? status : spec;
  return [
    defined({
      ...identityOf(raw, context),
      ...own,
      type: 'group',
      system,
      claims: unlessEmpty(own.claims ?? []),
      conditions: unlessEmpty(own.conditions ?? []),
      deadline: parseTimestamp(annotation(raw, 'podtrail/deadline')),
      deletedAt: parseTimestamp(dig(raw, 'metadata', 'deletionTimestamp')),
      writers: latest && { latest },
    }),
  ];
}
