// The read models. The migrations make their tables and say what the columns mean; a test holds the two together.
import type { AccessAction } from '../domain/access-log.js';
import type { Entry, EntryKind, TimeSource } from '../domain/entry.js';
import type { FindingKind } from '../domain/finding.js';
import type { Severity } from '../domain/findings/model.js';
import type { StoredFigures } from '../domain/group/figures.js';
import type {
  GenerationEnding,
  GroupEntry,
  GroupSummary,
  ProgressPoint,
  ResourceHours,
} from '../domain/group/model.js';
import type { NodeEntry, NodeState } from '../domain/node/model.js';
import type { Labels } from '../domain/observation.js';
import type { Overstay } from '../domain/outage/model.js';
import type { Outcome, PodSummary } from '../domain/pod/model.js';
import { column, each, Entity, flag, integer, numeric, orNull, text, texts, time, unread, uuid } from './entity.js';

export const Pods = new Entity('pods', ['subject'], {
  subject: uuid,
  ...each(text, 'cluster', 'namespace', 'name', 'uid'),
  outcome: column<Outcome>('text'),
  ...each(orNull(text), 'node', 'scheduler'),
  priority: orNull(integer),
  workload: orNull(text),
  createdAt: time,
  ...each(orNull(time), 'boundAt', 'waitEndedAt', 'endedAt', 'deletedAt'),
  summary: column<Partial<PodSummary>>('jsonb'),
  ...each(unread(flag), 'waitKnown', 'removed', 'needsFeatures', 'toldToFit'),
  historyEndedAt: unread(orNull(time)),
  firstRv: unread(orNull(numeric)),
  ownerUid: unread(orNull(text)),
  ...each(unread(orNull(column('jsonb'))), 'reasons', 'context', 'nodeSelector'),
  checkpoint: unread(orNull(column('json'))),
});

export const Entries = new Entity('entries', ['subject', 'id'], {
  subject: unread(uuid),
  id: uuid,
  kind: column<EntryKind>('text'),
  at: time,
  timeSource: column<TimeSource>('text'),
  node: orNull(text),
  observations: column<Buffer>('bytea'),
  detail: orNull(column<Partial<Entry> & { owner?: unknown }>('jsonb')),
  ordinal: unread(integer),
  rv: unread(numeric),
  ...each(unread(text), 'cluster', 'namespace'),
  digest: unread(orNull(uuid)),
});

export const Findings = new Entity('findings', ['id'], {
  id: uuid,
  kind: column<FindingKind>('text'),
  severity: column<Severity>('text'),
  at: time,
  ...each(text, 'message', 'cluster'),
  ...each(orNull(text), 'namespace', 'podUid', 'groupId', 'node'),
  observations: texts,
  subject: unread(uuid),
  rule: unread(text),
  ...each(unread(orNull(time)), 'quietFrom', 'bornAt'),
  ongoing: unread(orNull(flag)),
});

export const NodeStates = new Entity('node_states', ['cluster', 'name', 'at', 'ordinal'], {
  cluster: unread(text),
  name: text,
  at: time,
  ordinal: unread(integer),
  ...each(flag, 'removed', 'estimated'),
  ...each(unread(flag), 'relabelled', 'redeclared'),
  rv: numeric,
  labels: orNull(column<Labels>('jsonb')),
  state: column<Omit<NodeState, 'name' | 'since' | 'estimated' | 'removed' | 'labels'>>('jsonb'),
  observations: unread(texts),
  digest: unread(orNull(uuid)),
});

export const NodeEntries = new Entity('node_entries', ['cluster', 'name', 'ordinal'], {
  ...each(unread(text), 'cluster', 'name'),
  ordinal: unread(integer),
  at: unread(time),
  entry: column<NodeEntry>('jsonb'),
  digest: unread(orNull(uuid)),
});

export const Overstays = new Entity('overstays', ['subject'], {
  ...each(unread(uuid), 'subject', 'owner'),
  cluster: text,
  namespace: unread(text),
  node: unread(orNull(text)),
  at: time,
  goneAt: unread(orNull(time)),
  overstay: column<Overstay>('jsonb'),
  digest: unread(orNull(uuid)),
});

export const Groups = new Entity('groups', ['id'], {
  id: uuid,
  ...each(unread(uuid), 'subject', 'digest'),
  createdAt: unread(time),
  endedAt: unread(orNull(time)),
  objectsSeen: unread(orNull(flag)),
  inputs: unread(numeric),
  ...each(unread(text), 'cluster', 'namespace', 'name', 'objectName'),
  resource: text,
  ...each(unread(text), 'system', 'tenant', 'state'),
  ...each(unread(orNull(text)), 'queue', 'jobKind', 'jobName'),
  ...each(unread(texts), 'objectUids', 'jobUids', 'queueSubjects'),
  summary: column<GroupSummary>('jsonb'),
  figures: column<StoredFigures>('jsonb'),
  progress: unread(column<ProgressPoint[]>('jsonb')),
});

export const Generations = new Entity('group_generations', ['groupId', 'generation'], {
  groupId: uuid,
  generation: integer,
  ...each(uuid, 'subject', 'digest'),
  queuedAt: time,
  ...each(orNull(time), 'admittedAt', 'boundAt', 'waitEndedAt', 'endedAt', 'contendedFrom', 'contendedTo'),
  minCount: orNull(integer),
  priority: integer,
  gang: flag,
  ...each(text, 'cluster', 'tenant', 'state'),
  ...each(orNull(text), 'queue', 'reason'),
  ending: orNull(column<GenerationEnding>('jsonb')),
  lost: column<ResourceHours>('jsonb'),
  inferred: flag,
  ...each(texts, 'estimated', 'observations', 'nodes'),
});

export const GroupEntries = new Entity('group_entries', ['groupId', 'id'], {
  ...each(unread(uuid), 'groupId', 'id', 'subject', 'digest'),
  pod: unread(orNull(uuid)),
  at: unread(time),
  place: unread(integer),
  generation: integer,
  kind: unread(text),
  entry: orNull(column<GroupEntry>('jsonb')),
});

export const AccessRecords = new Entity('access_log', ['at', 'position'], {
  position: unread(column<number>('bigint')),
  at: time,
  action: column<AccessAction>('text'),
  user: { ...orNull(text), name: 'user_name' },
  address: orNull(text),
  question: text,
  cluster: orNull(text),
  detail: text,
  count: integer,
});

export const ENTITIES = [
  Pods,
  Entries,
  Findings,
  NodeStates,
  NodeEntries,
  Overstays,
  Groups,
  Generations,
  GroupEntries,
  AccessRecords,
];
