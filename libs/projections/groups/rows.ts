import type { GroupFold } from '../../domain/group/fold.js';
import type { Generation } from '../../domain/group/generations.js';
import type { GroupEntry } from '../../domain/group/model.js';
import { columnsOf } from '../../db/bulk.js';
import { Generations, GroupEntries, Groups } from '../../db/entities.js';
import { DerivedTable } from '../derived-table.js';

export interface GroupRow extends GroupFold {
  subject: string;
  inputs: string;
  objectName: string;
  resource: string;
  objectsSeen: boolean | null;
  objectUids: string[];
  jobUids: string[];
  queueSubjects: string[];
}

export const GROUPS = new DerivedTable<GroupRow, { id: string }>(
  'groups',
  ['id'],
  columnsOf(Groups, (row: GroupRow) => row, {
    id: ({ summary }) => summary.id,
    createdAt: ({ summary }) => summary.createdAt,
    endedAt: ({ summary }) => summary.endedAt,
    cluster: ({ summary }) => summary.cluster,
    namespace: ({ summary }) => summary.namespace,
    name: ({ summary }) => summary.name,
    system: ({ summary }) => summary.system,
    tenant: ({ summary }) => summary.tenant,
    state: ({ summary }) => summary.state,
    queue: ({ summary }) => summary.queue,
    jobKind: ({ summary }) => summary.job?.kind,
    jobName: ({ summary }) => summary.job?.name,
  }),
);

export type GenerationRow = Generation & { group: GroupRow };

export const GENERATIONS = new DerivedTable<GenerationRow, Pick<Generation, 'boundAt'>>(
  'group_generations',
  ['group_id', 'generation'],
  columnsOf(Generations, (row: GenerationRow) => row, {
    groupId: ({ group }) => group.summary.id,
    subject: ({ group }) => group.subject,
    contendedFrom: (row) => row.contention?.from,
    contendedTo: (row) => row.contention?.to,
    priority: (row) => row.priority ?? 0,
    gang: (row) => row.policy === 'gang',
    cluster: ({ group }) => group.summary.cluster,
    observations: (row) => row.contention?.observations ?? [],
  }),
  ['bound_at'],
);

export interface GroupEntryRow {
  group: GroupRow;
  entry: GroupEntry;
  pod: string | undefined;
  place: number;
}

const ENTRY_COLUMNS = columnsOf(GroupEntries, (row: GroupEntryRow) => row.entry, {
  groupId: ({ group }) => group.summary.id,
  subject: ({ group }) => group.subject,
  pod: (row) => row.pod,
  place: (row) => row.place,
  entry: ({ entry, pod }) => (pod ? null : entry),
});

export const ENTRIES = new DerivedTable('group_entries', ['group_id', 'id'], ENTRY_COLUMNS);
