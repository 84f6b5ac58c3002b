import type { ReactNode } from 'react';
import { Link } from 'react-router';
import type { Group, Holder, QueuedGroup } from '../../../libs/client/api.js';
import { hasQueues } from '../../../libs/domain/queue/model.js';
import { plural, shortName } from '../logic/format.js';
import { holderNotes } from '../logic/room.js';
import { type Params, useHref } from '../state/scope.js';

export function Go({ to, params, children }: { to: string[]; params?: Params; children: ReactNode }): ReactNode {
  return <Link to={useHref()(to, params)}>{children}</Link>;
}

export function NodeLink({ name }: { name: string | null | undefined }): ReactNode {
  return name && <Go to={['nodes', name]}>{name}</Go>;
}

export function PodLink({ uid, namespace, name }: { uid: string; namespace?: string; name: string }): ReactNode {
  return (
    <Go to={['pods', uid]}>
      {namespace && <span className="muted">{namespace}/</span>}
      {name}
    </Go>
  );
}

export function GroupLink({ id, namespace, name, params }: QueuedGroup & { params?: Params }): ReactNode {
  return (
    <Go to={['groups', id]} params={params}>
      <span className="muted">{namespace}/</span>
      <span title={name}>{shortName(name)}</span>
    </Go>
  );
}

/** Two systems can have queues of one name. */
export function QueueLink({ name, system, params }: { name: string; system: string; params?: Params }): ReactNode {
  return (
    <Go to={['queues', name]} params={{ ...(hasQueues(system) && { system }), ...params }}>
      {name}
    </Go>
  );
}

export function JobLink({ group: { namespace, job } }: { group: Group }): ReactNode {
  return (
    job && (
      <Go to={['workloads', namespace, job.kind, job.name]}>
        {job.kind} {job.name}
      </Go>
    )
  );
}

export function WorkloadLink({ namespace, kind, name }: Record<'namespace' | 'kind' | 'name', string>): ReactNode {
  return (
    <Go to={['workloads', namespace, kind, name]}>
      {kind} {namespace}/{name}
    </Go>
  );
}

export function HolderLink({ holder }: { holder: Holder }): ReactNode {
  const { namespace, workload, pods, count } = holder;
  if (!namespace) return `${plural(count, 'Pod')} that you may not see`;
  const [kind, name] = workload?.split('/') ?? [];
  const notes = holderNotes(holder);
  return (
    <>
      {kind && name ? (
        <Go to={['workloads', namespace, kind, name]}>
          {namespace}/{name}
        </Go>
      ) : pods[0] ? (
        <PodLink {...pods[0]} />
      ) : (
        `a Pod of ${namespace}`
      )}
      {notes && <span className="muted"> ({notes})</span>}
    </>
  );
}

export function EvidenceLinks({ ids }: { ids: readonly string[] }): ReactNode {
  const href = useHref();
  if (ids.length === 0) return null;
  return (
    <span className="evidence">
      Evidence
      {ids.map((id, index) => (
        <Link key={id} to={href(['observations', id])} aria-label={`Evidence ${index + 1}`} title={id}>
          {index + 1}
        </Link>
      ))}
    </span>
  );
}
